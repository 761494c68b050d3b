type Encoding = "UTF-8" | "UTF-16LE" | "UTF-16BE";

/** How a file stores its text. */
export interface Form {
  encoding: Encoding;
  mark: readonly number[];
  /** The odd last byte of a UTF-16 file that was cut short. */
  tail: readonly number[];
}

/**
 * A file's text in a shape that `toBytes` turns back into the same bytes. What is not valid in its encoding
 * is held as lone surrogates, which valid text never contains: in UTF-8, byte B becomes U+DC00 + B.
 * `toWellFormed` shows each of them as U+FFFD, and keeps the offsets.
 */
export interface Text {
  form: Form;
  text: string;
}

const MARKS: [Encoding, number[]][] = [
  ["UTF-8", [0xef, 0xbb, 0xbf]],
  ["UTF-16LE", [0xff, 0xfe]],
  ["UTF-16BE", [0xfe, 0xff]],
];
const TRAIL = "[\\x80-\\xbf]";
const SEQUENCE_OR_STRAY = new RegExp(
  `[\\xc2-\\xdf]${TRAIL}|(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TRAIL})${TRAIL}|` +
    `(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3]${TRAIL}|\\xf4[\\x80-\\x8f])${TRAIL}{2}|[\\x80-\\xff]`,
  "g",
);
/** As far as git looks for a NUL before it calls a file text. */
const SNIFFED = 8000;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

function fromUnits(units: Uint8Array | Uint16Array): string {
  let text = "";
  for (let at = 0; at < units.length; at += 8192) text += String.fromCharCode(...units.subarray(at, at + 8192));
  return text;
}

function fromUtf8(bytes: Uint8Array): string {
  try {
    return strictUtf8.decode(bytes);
  } catch {
    return fromUnits(bytes).replace(SEQUENCE_OR_STRAY, (found, at: number) =>
      found.length > 1
        ? strictUtf8.decode(bytes.subarray(at, at + found.length))
        : String.fromCharCode(0xdc00 + found.charCodeAt(0)),
    );
  }
}

function fromUtf16(bytes: Uint8Array, littleEndian: boolean): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return fromUnits(new Uint16Array(bytes.length >> 1).map((_, at) => view.getUint16(at * 2, littleEndian)));
}

function toUtf8(text: string): Uint8Array {
  if (countStrays(text) === 0) return encoder.encode(text);
  const bytes = new Uint8Array(text.length * 3);
  let length = 0;
  for (const [index, piece] of text.split(/(\p{Surrogate})/u).entries()) {
    if (index % 2 === 1) bytes[length++] = piece.charCodeAt(0) - 0xdc00;
    else length += encoder.encodeInto(piece, bytes.subarray(length)).written;
  }
  return bytes.subarray(0, length);
}

function toUtf16(text: string, littleEndian: boolean): Uint8Array {
  const view = new DataView(new ArrayBuffer(text.length * 2));
  for (let at = 0; at < text.length; at++) view.setUint16(at * 2, text.charCodeAt(at), littleEndian);
  return new Uint8Array(view.buffer);
}

/** Undefined for a binary file. A byte order mark names the encoding, else it is UTF-8. */
export function toText(bytes: Uint8Array): Text | undefined {
  const [encoding, mark] = MARKS.find(([, mark]) => mark.every((byte, at) => bytes[at] === byte)) ?? ["UTF-8", []];
  const body = bytes.subarray(mark.length);
  if (encoding === "UTF-8")
    return body.subarray(0, SNIFFED).includes(0)
      ? undefined
      : { form: { encoding, mark, tail: [] }, text: fromUtf8(body) };
  const text = fromUtf16(body, encoding === "UTF-16LE");
  const tail = [...body.subarray(text.length * 2)];
  return text.slice(0, SNIFFED).includes("\0") ? undefined : { form: { encoding, mark, tail }, text };
}

export function toBytes({ form: { encoding, mark, tail }, text }: Text): Uint8Array {
  const body = encoding === "UTF-8" ? toUtf8(text) : toUtf16(text, encoding === "UTF-16LE");
  const bytes = new Uint8Array(mark.length + body.length + tail.length);
  bytes.set(mark);
  bytes.set(body, mark.length);
  bytes.set(tail, mark.length + body.length);
  return bytes;
}

/** How many places in a text stand for bytes that are not valid in its encoding. */
export function countStrays(text: string): number {
  return text.match(/\p{Surrogate}/gu)?.length ?? 0;
}

/** A file's text for reading, without its byte order mark. Undefined for a binary file. */
export function decode(bytes: Uint8Array): string | undefined {
  return toText(bytes)?.text.toWellFormed();
}
