function marker(omitted: number): string {
  return `\n[… ${omitted} characters left out …]\n`;
}

function splitsPair(text: string, at: number): boolean {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff;
}

function takeStart(text: string, length: number): string {
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

/** The start and the end of a text that is too long, with a marker between. Never longer than the maximum. */
export function truncateMiddle(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const room = maxCharacters - marker(text.length).length;
  if (room < 0) return maxCharacters < 1 ? "" : `${takeStart(text, maxCharacters - 1)}…`;
  const start = takeStart(text, Math.ceil(room / 2));
  const from = text.length - Math.floor(room / 2);
  const end = text.slice(splitsPair(text, from) ? from + 1 : from);
  return start + marker(text.length - start.length - end.length) + end;
}
