import { Refusal } from "../run/errors";

// A model sees a mask such as [secret:ID] in place of a secret. The id is random, so it tells nothing of the value, and
// no ordinary code reads the same, as `list[secret]` would. Masks last as long as this process.

const MASK = /\[secret:[0-9a-f]{8}\]/g;
/** Shorter values also turn up in ordinary text. */
export const SHORTEST_SECRET = 8;

const maskByValue = new Map<string, string>();
const valueByMask = new Map<string, string>();

export function getMask(value: string): string {
  const mask = maskByValue.get(value) ?? `[secret:${crypto.randomUUID().slice(0, 8)}]`;
  maskByValue.set(value, mask);
  valueByMask.set(mask, value);
  return mask;
}

export function hasMask(text: string): boolean {
  return text.search(MASK) >= 0;
}

export function maskValues(text: string, values: readonly string[]): string {
  const present = values.filter((value) => value.length >= SHORTEST_SECRET && text.includes(value));
  const longestFirst = present.sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, value) => rest.replaceAll(value, getMask(value)), text);
}

/** Turns the masks in what a model wrote for a file back into their values. A value never moves to another file. */
export function restoreMasks(written: string, fileText: string): string {
  return written.replace(MASK, (mask) => {
    if (fileText.includes(mask)) return mask;
    const value = valueByMask.get(mask);
    if (value === undefined)
      throw new Refusal(`${mask} is out of date. Read the file again, and use the mask that it shows now.`);
    if (fileText.includes(value)) return value;
    throw new Refusal(
      `${mask} hides a secret that this file does not hold. Have the code read it from where it is kept, or from an environment variable. To move a whole file, use move_file.`,
    );
  });
}

/** For text that could reach a file by a way that restores no mask. `where` names it, as in "a command". */
export function refuseMasks(written: string, where: string): void {
  const [mask] = written.match(MASK) ?? [];
  if (mask)
    throw new Refusal(
      `${mask} only hides a secret, and in ${where} it would not turn back into the value. Leave that part out. Only edit_file and write_file keep a hidden value.`,
    );
}
