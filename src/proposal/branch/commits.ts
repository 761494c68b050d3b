import { ancestors } from "../../run/schema/plan-rules";
import type { RunState } from "../../run/state/state";
import type { Step } from "../write/steps";
import { type CommitStyle, formatSubject } from "./commit-style";

interface PlannedCommit {
  message: string;
  paths: string[];
}

/** The top folder that most of the paths are in. */
function findArea(paths: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const path of paths) {
    const [name = ""] = path.replace(/^(src|lib|packages|apps)\//, "").split(/(?<=.)[/.]/, 1);
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? "";
}

function toCommit(style: CommitStyle, title: string, summary: string | undefined, paths: string[]): PlannedCommit {
  const [firstLine = ""] = title.trim().split("\n", 1);
  const subject = formatSubject(style, { title: firstLine, area: findArea(paths), paths });
  const body = summary?.replaceAll("\0", "") ?? "";
  return { message: `${`${subject}\n\n${body}`.trim()}\n`, paths };
}

/** Shares the changed paths out among the tasks that wrote them last, each task after those that it depends on. */
export function planCommits(
  state: RunState,
  steps: readonly Step[],
  paths: readonly string[],
  style: CommitStyle,
): PlannedCommit[] {
  const authors = new Map(state.authors.map(({ path, task }) => [path, task]));
  // Both ends of a move go in one commit, so that git sees a rename.
  for (const { from, to } of steps) {
    const author = to && authors.get(to.path);
    if (from && author) authors.set(from.path, author);
  }
  const specs = state.tasks.map(({ spec }) => spec);
  const tasks = state.tasks.toSorted((a, b) => ancestors(specs, a.spec.id).size - ancestors(specs, b.spec.id).size);
  const commits = [...tasks, state.integrator]
    .map(({ spec, summary }) => {
      const own = paths.filter((path) => authors.get(path) === spec.id);
      return toCommit(style, spec.title, summary, own);
    })
    .filter(({ paths }) => paths.length > 0);

  // No task wrote the contracts, nor what was carried over from the run before. All tasks may build on them.
  const unclaimed = paths.filter((path) => !authors.has(path));
  const [first, ...rest] = commits;
  if (unclaimed.length === 0) return commits;
  if (first && !state.after) return [{ ...first, paths: [...unclaimed, ...first.paths] }, ...rest];
  return [toCommit(style, (state.after ?? state).request, state.after?.summary, unclaimed), ...commits];
}
