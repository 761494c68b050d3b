import type { rules } from "secretlint-rules";

type Rule = (typeof rules)[number];
type RuleContext = Parameters<Rule["create"]>[0];
type Source = Parameters<NonNullable<ReturnType<Rule["create"]>["file"]>>[0];

/**
 * These report a whole file, key or address where only the secret part should be masked, so `detect.ts` does their
 * work. The last lets a comment in the text turn the others off.
 */
const UNUSED_RULES = /-(aws|gcp|privatekey|basicauth|database-connection-string|filter-comments)$/;

/** Most text has no word as long as a token, and is spared the rules, which are slow to compile. */
function mayHoldToken(text: string): boolean {
  return (text.match(/[\w-]{20,}/g) ?? []).some((word) => word.length >= 34 || /\d/.test(word));
}

/**
 * Finds the tokens of known services by secretlint's rules. They are called directly, since secretlint's own runner is
 * asynchronous and the journal is not.
 */
export async function loadVendorTokenFinder(): Promise<(text: string) => string[]> {
  const preset = await import("secretlint-rules");
  let ranges: (readonly number[])[] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range }: { range: readonly number[] }) => ranges.push(range),
  } as unknown as RuleContext;
  const scanners = preset.rules
    .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
    .map((rule) => rule.create(context, {}));
  return (text) => {
    if (!mayHoldToken(text)) return [];
    ranges = [];
    for (const scanner of scanners) scanner.file?.({ content: text } as Source);
    return ranges.map(([start, end]) => text.slice(start, end));
  };
}
