import assert from "node:assert/strict";
import { test } from "node:test";
import { amountDue } from "../lib/invoice.js";

test("bills whole hours", () => {
  assert.equal(amountDue(120, 8000), 16000);
});

test("bills a quarter of an hour that has begun", () => {
  assert.equal(amountDue(61, 8000), 10000);
});
