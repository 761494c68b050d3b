import { getMask, maskValues, SHORTEST_SECRET } from "../../text/masks";
import { findSecrets } from "./detect";
import { isPlaceholder, isPlainWords, type Secret } from "./values";
import { loadVendorTokenFinder } from "./vendor-tokens";

const FIRST_WORD = /(?<=^[+-]?)[^\s,;+-][^\s,;]*/gm;

/** Remembers every secret that it meets, so that a part of a file, such as one line of a key, is masked on its own. */
export interface Masker {
  /** Remembers the secrets in a text, and gives them. `path` is that of the file that the text is from. */
  learn(text: string, path?: string): Secret[];
  /** Has these values masked wherever they stand. */
  add(values: readonly string[]): void;
  /** Learns from the text, and masks all that is known. Lines keep their numbers. */
  mask(text: string, path?: string): string;
}

export async function createMasker(): Promise<Masker> {
  const findVendorTokens = await loadVendorTokenFinder();
  const everywhere = new Set<string>();
  /** Short and plain passwords are masked only after their label, since elsewhere they are ordinary words. */
  const afterLabel = new Map<string, Secret>();
  /** A short password with no label is masked where it starts a line, as it does in a file of its own. */
  const atLineStart = new Set<string>();

  function learn(text: string, path?: string): Secret[] {
    for (const token of findVendorTokens(text)) if (!isPlaceholder(token)) everywhere.add(token);
    const secrets = findSecrets(text, path);
    for (const secret of secrets) {
      const { label, value } = secret;
      const isDistinctive = value.length >= SHORTEST_SECRET && !isPlainWords(value);
      if (label === "" && value.length < SHORTEST_SECRET) atLineStart.add(value);
      else if (isDistinctive || label === "") everywhere.add(value);
      else afterLabel.set(label + value, secret);
    }
    return secrets;
  }

  return {
    learn,
    add(values) {
      for (const value of values) everywhere.add(value);
    },
    mask(text, path) {
      learn(text, path);
      let masked = maskValues(text, [...everywhere]);
      for (const [phrase, { label, value }] of afterLabel)
        masked = masked.replaceAll(phrase, () => label + getMask(value));
      if (atLineStart.size === 0) return masked;
      return masked.replace(FIRST_WORD, (word) => (atLineStart.has(word) ? getMask(word) : word));
    },
  };
}
