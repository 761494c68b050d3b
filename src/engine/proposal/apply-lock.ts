import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isLocked, withLock } from "../../disk/lock";
import type { ApplyContext, ProposalContext } from "../../proposal/apply-context";
import { closeInterrupted, findInterrupted } from "../../proposal/write/interrupted";
import { UserError } from "../../run/errors";
import type { RunJournal } from "../../run/journal";
import { hasApplied } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { describeInterrupted, type InterruptedWrite } from "../../run/views/choice-text";
import { addNotes } from "../../store/memory";
import { needsConsentToWrite } from "../../team/policy/outside-writes";
import { protection } from "../../team/policy/write-scope";
import type { Objects } from "../../workspace/workspace";
import { findRun, runIds } from "../runs/list";
import { readConfig } from "../setup/config";
import { memoryFile, openProjectWorkspace, type ProjectContext } from "../setup/project-context";

/** The name is part of the stored format: a marker that an earlier release left there must still be found. */
const getLockDir = ({ dir }: ProjectContext): string => join(dir, "desk");
/** Names the run whose decision is being written, so that a later command can tell the user of a crash. */
const getMarkerFile = (project: ProjectContext): string => join(getLockDir(project), "writing");

export function createProposalContext(project: ProjectContext, objects: Objects, state: RunState): ProposalContext {
  const { folder, env, buffers } = project;
  function findProtection(path: string): string | undefined {
    if (needsConsentToWrite(state, path)) return "is outside the opened folder";
    try {
      return protection(state, readConfig(project, state.prefix), path);
    } catch (error) {
      if (error instanceof UserError) return "may be protected by the project's config, which cannot be read";
      throw error;
    }
  }
  return { folder, prefix: state.prefix, env, buffers, objects, state, findProtection };
}

async function readMarkedRun(project: ProjectContext, except?: string): Promise<InterruptedWrite | undefined> {
  const id = existsSync(getMarkerFile(project)) && readFileSync(getMarkerFile(project), "utf8");
  if (!id || id === except || !runIds(project).includes(id)) return undefined;
  const { objects } = await openProjectWorkspace(project);
  return findInterrupted(createProposalContext(project, objects, findRun(project, id).state));
}

/** An apply or an undo that a crash left half done. It only reads. */
export async function findInterruptedWrite(project: ProjectContext): Promise<InterruptedWrite | undefined> {
  return isLocked(getLockDir(project)) ? undefined : readMarkedRun(project);
}

/** Does work that writes the user's files, which only one run at a time may. */
export function withApplyLock<Result>(
  project: ProjectContext,
  objects: Objects,
  journal: RunJournal,
  work: (context: ApplyContext) => Promise<Result>,
): Promise<Result> {
  const { state } = journal;
  return withLock(getLockDir(project), async () => {
    const other = await readMarkedRun(project, state.id);
    if (other) throw new UserError(describeInterrupted(other));
    const appliedBefore = hasApplied(state);
    writeFileSync(getMarkerFile(project), state.id);
    try {
      const record: ApplyContext["record"] = (event) => void journal.record(event);
      return await work({ ...createProposalContext(project, objects, state), record });
    } finally {
      if (!appliedBefore && hasApplied(state)) await addNotes(memoryFile(project), state.remembered);
      if (!state.writing) rmSync(getMarkerFile(project), { force: true });
    }
  });
}

/** Call before a run goes on. Throws if a crash left its files half written. */
export async function requireWritesClosed(
  project: ProjectContext,
  objects: Objects,
  journal: RunJournal,
): Promise<void> {
  if (journal.state.writing) await withApplyLock(project, objects, journal, closeInterrupted);
}
