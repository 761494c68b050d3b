import { expect, test } from "vitest";
import { collectOutput } from "../../src/sandbox/broker/output";

function show(text, bytesAtOnce) {
  const output = collectOutput(() => {});
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += bytesAtOnce) output.add(bytes.subarray(at, at + bytesAtOnce));
  return output.take();
}

test.each([
  ["a\n\n\nb\nc", "a\n\n\nb\nc"],
  ["one\r\n\r\ntwo\r\r\n", "one\n\ntwo\n"],
  ["\r1 of 10\r10 of 10\r\ndone\r", "10 of 10\ndone"],
  ["working\r\x1b[K", ""],
  ["50%\x1b[2K\x1b[1G\x1b[32m日本語\x1b[0m\x1b[K\n", "日本語\n"],
  ["wait |\b/\b-\bover\n", "wait over\n"],
  ["start\na 1\nb 1\n\x1b[2Aa 2\nb 2\nend\n", "start\na 2\nb 2\nend\n"],
  ["a 1\nerror\n\x1b[2A\x1b[2Ka 2\r\x1b[2Bend", "a 2\nerror\nend"],
  ["kept\na\nb\n\x1b[2F\x1b[Jc\n", "kept\nc\n"],
  ["error\n\x1b[2Jagain\n", "error\nagain\n"],
  ["a\n\x1b[99999999Ab", "b\n"],
])("%j is shown as %j, however it arrives", (text, shown) => {
  for (const bytesAtOnce of [1, 3, 1000]) expect(show(text, bytesAtOnce)).toBe(shown);
});

test("a progress bar's frames do not push out an error", () => {
  const bar = Array.from({ length: 9_000 }, (_, n) => `\r[#####.....] ${n + 1}`).join("");
  expect(show(`${bar}\nerror\n${bar}\n`, 4096)).toBe("[#####.....] 9000\nerror\n[#####.....] 9000\n");
});
