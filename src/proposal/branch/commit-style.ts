/** How most of a project's commit subjects are written. */
export interface CommitStyle {
  /** `feat: text`, `feat(area): text`, `area: text` or `[area] text`. */
  prefix: "none" | "type" | "type and scope" | "area" | "bracketed area";
  lowerCase: boolean;
  fullStop: boolean;
}

const TYPED = /^(feat|fix|chore|docs|refactor|test|style|perf|build|ci|revert)(\([^)]+\))?!?: /;
const PREFIX = /^([\w./-]+(\([^)]+\))?!?:|\[[^\]]+\]) /;
/** Fewer commits than this say nothing about a project's habits. */
const MIN_SUBJECTS = 2;

export function detectCommitStyle(subjects: readonly string[]): CommitStyle {
  const mostMatch = (pattern: RegExp, texts = subjects): boolean =>
    texts.length >= MIN_SUBJECTS && texts.filter((text) => pattern.test(text)).length > texts.length / 2;
  let prefix: CommitStyle["prefix"] = "none";
  if (mostMatch(TYPED)) prefix = mostMatch(/^\w+\(/) ? "type and scope" : "type";
  else if (mostMatch(PREFIX)) prefix = mostMatch(/^\[/) ? "bracketed area" : "area";
  const texts = subjects.map((subject) => subject.replace(PREFIX, ""));
  return { prefix, lowerCase: mostMatch(/^\p{Ll}/u, texts), fullStop: mostMatch(/\.$/) };
}

function chooseType(title: string, paths: readonly string[]): string {
  if (paths.every((path) => /(^|\/)(tests?|__tests__|spec)\/|[._](test|spec)\.\w+$/.test(path))) return "test";
  if (paths.every((path) => /(^|\/)docs?\/|\.(md|rst)$/.test(path))) return "docs";
  if (/^(fix|repair|correct)\b/i.test(title)) return "fix";
  return /^(refactor|rename|move|extract|simplify)\b/i.test(title) ? "refactor" : "feat";
}

export function formatSubject(
  { prefix, lowerCase, fullStop }: CommitStyle,
  { title, area, paths }: { title: string; area: string; paths: readonly string[] },
): string {
  if (prefix !== "none" && PREFIX.test(title)) return title;
  // A name such as API or GitHub keeps its capitals.
  const cased = lowerCase ? title.replace(/^\p{Lu}\p{Ll}*\b/u, (word) => word.toLowerCase()) : title;
  const type = chooseType(title, paths);
  const start = {
    none: "",
    type: `${type}: `,
    "type and scope": `${type}(${area}): `,
    area: `${area}: `,
    "bracketed area": `[${area}] `,
  }[prefix];
  return start + cased.replace(/\.$/, "") + (fullStop ? "." : "");
}
