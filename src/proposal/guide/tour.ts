import { findTask } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { TourStep } from "../proposal";
import { isMigration } from "../risks/migrations";

const READING_ORDER = ["Setup", "Schema", "Code", "API", "Page", "Tests", "Docs"] as const;
type Part = (typeof READING_ORDER)[number];

/** The first that matches wins. */
const BY_NAME: [Part, RegExp][] = [
  ["Tests", /(^|\/)(tests?|__tests__|spec|e2e)\/|[._](test|spec)\.\w+$|(^|\/)test_[^/]+$/i],
  ["Docs", /(^|\/)docs?\/|\.(mdx?|rst|adoc)$/i],
  ["Schema", /\.(sql|prisma|proto|graphql)$|(^|\/)(schema|models)\.\w+$/i],
  [
    "Setup",
    /(^|\/)(\.[^/]+|[^/]+\.(toml|lock)|package(-lock)?\.json|pnpm-lock\.yaml|go\.(mod|sum)|Dockerfile|Gemfile|requirements[^/]*\.txt)$/,
  ],
  ["Page", /\.(html?|s?css|less|[jt]sx|vue|svelte)$/i],
];
/** The outermost folder that matches wins. */
const BY_FOLDER: [Part, RegExp][] = [
  ["Schema", /^(db|database|schemas?|models|entities)$/i],
  ["API", /^(api|server|backend|routes|controllers|handlers|endpoints)$/i],
  ["Page", /^(web|public|frontend|client|ui|pages|components|views|templates|static)$/i],
];
const WHY_CHARACTERS = 240;

function classify(path: string): Part {
  if (isMigration(path)) return "Schema";
  const byName = BY_NAME.find(([, pattern]) => pattern.test(path));
  const byFolder = path.split("/").flatMap((name) => BY_FOLDER.filter(([, pattern]) => pattern.test(name)));
  return (byName ?? byFolder[0])?.[0] ?? "Code";
}

/** As many whole sentences of its first paragraph as are short enough. */
function shorten(summary: string): string {
  const text = (summary.trim().split(/\n\s*\n/, 1)[0] ?? "").replace(/\s+/g, " ");
  if (text.length <= WHY_CHARACTERS) return text;
  const start = text.slice(0, WHY_CHARACTERS);
  return /^.*[.!?](?= )/.exec(start)?.[0] ?? `${start}…`;
}

/** Sorts the changed files into parts, each explained by the tasks that wrote it. A task's summary is told once. */
export function buildTour(state: RunState, paths: readonly string[]): TourStep[] {
  const authors = new Map(state.authors.map(({ path, task }) => [path, task]));
  const parts = new Map(paths.map((path) => [path, classify(path)]));
  const told = new Set<string>();
  const steps: TourStep[] = [];
  for (const title of READING_ORDER) {
    const own = paths.filter((path) => parts.get(path) === title);
    if (own.length === 0) continue;
    const tasks = [...new Set(own.flatMap((path) => authors.get(path) ?? []))].flatMap(
      (id) => findTask(state, id) ?? [],
    );
    const untold = tasks.filter(({ spec, summary }) => summary && !told.has(spec.id));
    const why =
      untold.length > 0
        ? untold.map(({ summary = "" }) => shorten(summary)).join(" ")
        : tasks.map(({ spec }) => spec.title).join("; ");
    for (const { spec } of untold) told.add(spec.id);
    steps.push({ title, why, paths: own.toSorted((a, b) => Number(isMigration(b)) - Number(isMigration(a))) });
  }
  return steps;
}
