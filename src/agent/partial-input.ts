/** A string field of a JSON object whose text has not all arrived. It never ends in half of a character. */
export function readPartialField(json: string, field: string): string {
  const opening = new RegExp(`"${field}"\\s*:\\s*"`).exec(json);
  if (!opening) return "";
  const [whole = ""] =
    /^(?:[^"\\]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*/.exec(json.slice(opening.index + opening[0].length)) ?? [];
  // A model may write a line break where JSON wants an escape.
  const escaped = whole.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
  const text: string = JSON.parse(`"${escaped}"`);
  return text.replace(/[\ud800-\udbff]$/, "");
}
