import fc from "fast-check";
import { expect, test } from "vitest";
import { globFault, matcher, overlap } from "../../src/run/glob";

const sequences = (parts, longest) =>
  longest === 0 ? [] : [[], ...sequences(parts, longest - 1)].flatMap((start) => parts.map((part) => [...start, part]));

// Small enough to try every path, and large enough to hold a witness for any two of the globs below.
const NAMES = sequences(["a", "b"], 2).map((letters) => letters.join(""));
const PATHS = sequences(NAMES, 4).map((names) => names.join("/"));
const glob = fc
  .array(fc.constantFrom("a", "b", "ab", "*", "?", "a*", "*b", "?a", "{a,b}", "{ab,b}", "**"), {
    minLength: 1,
    maxLength: 3,
  })
  .map((segments) => segments.join("/"));

function asPattern(text) {
  const segments = text.split("/").map((segment, at, all) => {
    if (segment === "**") return at === all.length - 1 ? "([^/]+/)+" : "([^/]+/)*";
    const choices = segment.replace("{", "(").replace("}", ")").replace(",", "|");
    return `${choices.replaceAll("?", "[^/]").replaceAll("*", "[^/]*")}/`;
  });
  const pattern = new RegExp(`^${segments.join("")}$`);
  return (path) => pattern.test(`${path}/`);
}

test("a glob matches the paths that its regular expression does", () => {
  const agrees = (text) => void expect(PATHS.filter(matcher([text]))).toEqual(PATHS.filter(asPattern(text)));
  fc.assert(fc.property(glob, agrees), { seed: 1, numRuns: 60 });
});

test("two globs overlap exactly when some path matches both", () => {
  const agrees = (a, b) => Boolean(overlap([a], [b])) === PATHS.filter(asPattern(a)).some(asPattern(b));
  fc.assert(fc.property(glob, glob, agrees), { seed: 1, numRuns: 1_000 });
});

test.each([
  ["app/(shop)/[id]/**", "app/(shop)/[id]/page.tsx", true],
  ["app/[id]/*", "app/i/page.tsx", false],
  ["src/**", "src/.hidden/.file", true],
  ["src/", "src/a/b.js", true],
  ["./SRC/*.{js,{ts,tsx}}", "src/App.TSX", true],
  ["a.b", "axb", false],
  ["caf\u00e9/?.md", "cafe\u0301/文.md", true],
  ["*a*a*a*a*a*a*a*a*a*a*a*a*b", "a".repeat(200), false],
])("%s against %s", (text, path, matches) => {
  expect(globFault(text)).toBeUndefined();
  expect(matcher([text])(path)).toBe(matches);
});

test.each(["../x", "/etc/x", "C:/x", "a\\b", "!a", "a//b", "", "{a,../b}", "{a,b}".repeat(40), "a".repeat(401)])(
  "%j is no glob",
  (text) => expect(globFault(text)).toBeTypeOf("string"),
);
