import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/run/errors";
import { applyEdits, rewrite } from "../../src/text/edit";
import { decode, toBytes, toText } from "../../src/text/encoding";
import { truncateMiddle } from "../../src/text/truncate";

// Files are written here as one character for each byte.
const raw = (text) => Buffer.from(text, "latin1");
const shown = (bytes) => Buffer.from(bytes).toString("latin1");
const utf8 = (text) => shown(Buffer.from(text));
const utf16 = (text) => shown(Buffer.from(`\ufeff${text}`, "utf16le"));
const utf16be = (text) => shown(raw(utf16(text)).swap16());
const BOM = "\xef\xbb\xbf";
const seeded = { seed: 20, numRuns: 500 };

function edit(file, old_text, new_text, replace_all = false) {
  return shown(applyEdits(raw(file), [{ old_text, new_text, replace_all }]));
}

describe("applyEdits", () => {
  test.each([
    ["CRLF, given as LF", "a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"],
    ["LF, given as CRLF", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"],
    ["a match that starts at a line ending", "a\r\nb\r\n", "\nb", "", "a\r\n"],
    ["mixed endings, one line", "a\r\nb\nc\r\n", "b", "x", "a\r\nx\nc\r\n"],
    ["mixed endings inside the match", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nC\nd", "a\r\nb\nC\r\nd\n"],
    ["new lines among mixed endings", "a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"],
    ["new lines after an unended one", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["a byte order mark", `${BOM}one\n`, "one", "two", `${BOM}two\n`],
    ["an invalid byte on another line", "one\ncaf\xe9\n", "one", "two", "two\ncaf\xe9\n"],
    ["an invalid byte in the match", "caf\xe9 = 1\n", "caf\ufffd = 1", "caf\ufffd = 2", "caf\xe9 = 2\n"],
    ["an invalid byte that is named", "caf\xe9\n", "caf\ufffd", "cafe", "cafe\n"],
    ["UTF-16", utf16("a\r\n😀\r\n"), "😀", "é\nb", utf16("a\r\né\r\nb\r\n")],
    ["big-endian UTF-16", utf16be("a\n"), "a", "名", utf16be("名\n")],
    [
      "tabs, given as spaces",
      "{\n\tif (a) {\n\t\tb();\n\t}\n}\n",
      "  if (a) {\n    b();\n  }",
      "  if (a) {\n    if (c)\n      b();\n  }",
      "{\n\tif (a) {\n\t\tif (c)\n\t\t\tb();\n\t}\n}\n",
    ],
    [
      "a block given at the margin",
      "x:\n    if a:\n        b\n",
      "if a:\n    b\n",
      "if a:\n    b\nc\n",
      "x:\n    if a:\n        b\n    c\n",
    ],
    ["trailing space, which stays", "a  \r\nb\r\n", "a\nb", "a\nc", "a  \r\nc\r\n"],
    ["no final newline, and $&", "a", "a", "$& $$ $1", "$& $$ $1"],
    ["entities", "'&apos;\n", "&apos;", "&amp;", "'&amp;\n"],
    ["curly quotes elsewhere", utf8("“a”\n\tb \n‘c’\n"), "    b\n", "    x\n", utf8("“a”\n\tx\n‘c’\n")],
    ["an empty file", "", "", "a\n", "a\n"],
  ])("%s", (_, file, from, to, expected) => expect(edit(file, from, to)).toBe(expected));

  test.each([
    ["a repeated text", "a\nb\na\n", "a", "x", /2 times, at lines 1, 3/],
    ["a text that overlaps itself", "aaa", "aa", "x", /2 times/],
    ["two loose matches", "\ta;\n\t\ta;\n", "  a;", "x", /2 times/],
    ["another nesting", "if a:\n    b\nc\n", "if a:\n    b\n    c\n", "x", /Line 3 differs in indentation/],
    ["a line left of the margin", "a\nb\n", "    a\n    b", "a", /indented further/],
    [
      "straight for curly quotes",
      utf8("x\nsay(“hi”)\n"),
      'say("hi")',
      "y",
      /Line 2 has "“hi”" \(U\+201C\).*\n.*say\(“hi”\)/,
    ],
    [
      "a wrong word",
      "a\nlet total = 1;\nreturn total;\n",
      "let total = 2;\nreturn total;",
      "",
      /Line 2 has "1" at column 13.*"2"/,
    ],
    [
      "an edit that was made",
      "const answer = compute(42);\n",
      "const answer = 1;",
      "const answer = compute(42);",
      /made already/,
    ],
    ["nothing alike", "a\n", "zebra", "", /No lines are close/],
    ["no old text", "a\n", "", "b", /old_text is empty/],
    ["an accent in a legacy encoding", "one\ncaf\xe9\n", "one", "thé", /not valid UTF-8.*"é"/],
    ["a binary file", "a\0b", "a", "c", /binary/],
  ])("refuses %s", (_, file, from, to, message) => {
    expect(() => edit(file, from, to)).toThrow(Refusal);
    expect(() => edit(file, from, to)).toThrow(message);
  });

  test("replaces every match when asked", () =>
    expect(edit("aaa\r\naa\n", "aa", "b\nc", true)).toBe("b\r\nca\r\nb\nc\n"));

  test("makes edits in order, and names the one that fails", () => {
    const edits = [
      { old_text: "a", new_text: "b" },
      { old_text: "b", new_text: "c" },
    ];
    expect(shown(applyEdits(raw("a"), edits))).toBe("c");
    expect(() => applyEdits(raw("a"), [...edits, edits[0]])).toThrow(/Edit 3 of 3/);
  });

  test("an edit changes only its span", () => {
    const piece = fc.constantFrom("a", " ", "\t", "\n", "\r\n", "\r", "\xe9", "\xe2\x82", "\xed\xa0\x80", utf8("é😀"));
    const around = fc.string({ unit: piece });
    const word = fc.string({ unit: fc.constantFrom(..."xy $&\\\n") });
    fc.assert(
      fc.property(
        fc.constantFrom("", BOM),
        around,
        word,
        word,
        around,
        fc.constantFrom("\n", "\r\n"),
        (mark, left, from, to, right, ending) => {
          const result = edit(`${mark + left}<${from.replaceAll("\n", ending)}>${right}`, `<${from}>`, `<${to}>`);
          const [before, span, after] = result.split(/[<>]/);
          expect([before, span.replaceAll("\r\n", "\n"), after]).toEqual([mark + left, to, right]);
        },
      ),
      seeded,
    );
  });
});

describe("rewrite", () => {
  test.each([
    ["a new file, as given", undefined, "a\r\né", utf8("a\r\né")],
    ["CRLF", "a\r\nb\r\n", "x\ny\nz\n", "x\r\ny\r\nz\r\n"],
    ["a mark", `${BOM}a\n`, "b\n", `${BOM}b\n`],
    ["one mark, though the content has it too", `${BOM}a\n`, "\ufeffb\n", `${BOM}b\n`],
    ["mixed endings", "a\r\nb\nc\r\n", "a\nb\nC\n", "a\r\nb\nC\r\n"],
    ["UTF-16", utf16("a\r\n"), "é\n", utf16("é\r\n")],
    ["invalid bytes, given as they were read", "a\ncaf\xe9\n", "b\ncaf\ufffd\n", "b\ncaf\xe9\n"],
  ])("keeps %s", (_, file, content, expected) => expect(shown(rewrite(file && raw(file), content))).toBe(expected));

  test.each([
    ["caf\xe9\n", "cafe\n", /would destroy/],
    ["caf\xe9\n", "café\n", /only ASCII/],
    ["\0", "a", /binary/],
  ])("refuses to turn %j into %j", (file, content, message) =>
    expect(() => rewrite(raw(file), content)).toThrow(message),
  );
});

describe("encodings", () => {
  test.each([
    [`${BOM}a`, "a"],
    [utf16("名"), "名"],
    [utf16be("名"), "名"],
    [`caf\xe9 ${utf8("é")}`, "caf\ufffd é"],
    ["a\0", undefined],
    ["\xff\xfe\0\0a\0\0\0", undefined],
  ])("%j reads as %j", (file, text) => expect(decode(raw(file))).toBe(text));

  test("any bytes come back from their text", () => {
    const body = fc.uint8Array({ min: 1, maxLength: 60, size: "max" });
    fc.assert(
      fc.property(fc.constantFrom("", BOM, BOM + BOM, "\xff\xfe", "\xfe\xff"), body, (mark, bytes) => {
        expect(shown(toBytes(toText(raw(mark + shown(bytes)))))).toBe(mark + shown(bytes));
      }),
      seeded,
    );
  });
});

describe("keepEnds", () => {
  test("keeps the start and the end, and counts the rest", () =>
    expect(truncateMiddle(`start${"-".repeat(100)}end`, 43)).toBe("start-\n[… 96 characters left out …]\n---end"));

  test("is never too long, and splits no pair", () => {
    const texts = fc.string({ unit: fc.constantFrom("a", "😀"), maxLength: 90, size: "max" });
    fc.assert(
      fc.property(texts, fc.nat(100), (text, max) => {
        const kept = truncateMiddle(text, max);
        expect([kept.length <= max, kept.isWellFormed(), kept === text]).toEqual([true, true, text.length <= max]);
      }),
      seeded,
    );
  });
});
