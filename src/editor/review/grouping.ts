import { posix } from "node:path";
import type { Proposal, ProposedFile, RunState } from "../../engine/index";
import { INTEGRATOR } from "../../run/schema/agents";
import { findTask } from "../../run/state/queries";

export type Grouping = "task" | "folder";

export interface Group {
  /** A task's id, or a folder's path. */
  id: string;
  title: string;
  role?: string;
  files: ProposedFile[];
}

function createTaskGroup(state: RunState, id: string): Group {
  const spec = findTask(state, id)?.spec;
  if (!spec) return { id, title: state.after ? "Contracts and earlier work" : "Contracts", files: [] };
  return { id, title: id === INTEGRATOR ? "Repairs" : spec.title, role: spec.role, files: [] };
}

/** The groups, and the files in each, are in the order of the tour. */
export function groupFiles(state: RunState, { files, tour }: Proposal, grouping: Grouping): Group[] {
  const authors = new Map(state.authors.map(({ path, task }) => [path, task]));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const inOrder = tour.flatMap(({ paths }) => paths.flatMap((path) => byPath.get(path) ?? []));
  const groups = new Map<string, Group>();
  for (const file of inOrder.sort((a, b) => Number(a.generated) - Number(b.generated))) {
    const id = grouping === "task" ? (authors.get(file.path) ?? "") : posix.dirname(file.path);
    const group = groups.get(id) ?? (grouping === "task" ? createTaskGroup(state, id) : { id, title: id, files: [] });
    groups.set(id, group);
    group.files.push(file);
  }
  return [...groups.values()];
}
