import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findCodeServer, startCodeServerWithLogin } from "../../scripts/code-server.mjs";

test("the demo's editor lets in only those who have its password", async () => {
  const profile = mkdtempSync(join(tmpdir(), "crewboard-login-"));
  const env = { PATH: process.env.PATH, HOME: profile, PASSWORD: "inherited" };
  const { address, password, stop } = await startCodeServerWithLogin({ program: findCodeServer(), profile, env });
  onTestFinished(async () => {
    await stop();
    rmSync(profile, { recursive: true, force: true });
  });
  async function logIn(password) {
    const body = new URLSearchParams({ password });
    const { headers } = await fetch(`${address}/login`, { method: "POST", body, redirect: "manual" });
    return headers.has("set-cookie");
  }

  expect((await fetch(address, { redirect: "manual" })).headers.get("location")).toMatch(/login/);
  expect(await logIn("inherited")).toBe(false);
  expect(await logIn(password)).toBe(true);
});
