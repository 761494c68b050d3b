import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { findListing } from "../../src/models/prices";

test("the default planner's price, which is kept by hand, is the catalogue's", async () => {
  const model = "claude-opus-5-5";
  const tokens = {
    input_tokens: 700_000,
    cache_read_tokens: 200_000,
    cache_write_tokens: 100_000,
    output_tokens: 9_000,
  };
  const listed = calcPrice(tokens, model, { providerId: "anthropic" }).total_price;
  const { cost } = await findListing(model, "anthropic");
  expect(cost({ input: 400_000, cache_read: 200_000, cache_write: 100_000, output: 9_000 })).toBeCloseTo(listed, 6);
});
