import { ancestors } from "../run/schema/plan-rules";
import type { RunState } from "../run/state/state";
import type { Step } from "./steps";

interface PlannedCommit {
  message: string;
  paths: string[];
}

function commitMessage(title: string, summary = ""): string {
  return `${`${title.trim().split("\n", 1).join("")}\n\n${summary.replaceAll("\0", "")}`.trim()}\n`;
}

/** Shares the changed paths out among the tasks that wrote them last, each task after those that it depends on. */
export function planCommits(state: RunState, steps: readonly Step[], paths: readonly string[]): PlannedCommit[] {
  const authors = new Map(state.authors.map(({ path, task }) => [path, task]));
  // Both ends of a move go in one commit, so that git sees a rename.
  for (const { from, to } of steps) {
    const author = to && authors.get(to.path);
    if (from && author) authors.set(from.path, author);
  }
  const specs = state.tasks.map(({ spec }) => spec);
  const tasks = state.tasks.toSorted((a, b) => ancestors(specs, a.spec.id).size - ancestors(specs, b.spec.id).size);
  const commits = [...tasks, state.integrator]
    .map(({ spec, summary }) => ({
      message: commitMessage(spec.title, summary),
      paths: paths.filter((path) => authors.get(path) === spec.id),
    }))
    .filter(({ paths }) => paths.length > 0);

  // No task wrote the contracts, nor what was carried over from the run before. All tasks may build on them.
  const unclaimed = paths.filter((path) => !authors.has(path));
  const [first, ...rest] = commits;
  if (unclaimed.length === 0) return commits;
  if (first && !state.after) return [{ ...first, paths: [...unclaimed, ...first.paths] }, ...rest];
  return [
    { message: commitMessage((state.after ?? state).request, state.after?.summary), paths: unclaimed },
    ...commits,
  ];
}
