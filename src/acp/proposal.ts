import { resolve } from "node:path";
import type { ToolCallContent } from "@agentclientprotocol/sdk";
import type { Applied, ProposedFile, Run } from "../engine/index";
import { describeStale } from "../run/views/choice-text";
import { code, list, prose } from "../run/views/markdown";
import { counted } from "../run/views/wording";
import { decode } from "../text/encoding";
import { asText, type Editor, type Option } from "./editor";

// The protocol shows diffs but cannot decide a hunk, so the proposal is applied whole or not at all.

const APPLY: Option = { name: "Apply", kind: "allow_once" };
const KEEP: Option = { name: "Not yet", kind: "reject_once" };
const REJECT: Option = { name: "Reject", kind: "reject_always" };

function listUndecided(files: readonly ProposedFile[]): string[] {
  return files.flatMap(({ hunks }) => hunks.filter(({ state }) => state === "undecided").map(({ id }) => id));
}

async function toContent(run: Run, folder: string, file: ProposedFile): Promise<ToolCallContent[]> {
  const { path, from, kind, opaque, note } = file;
  const facts = [kind === "removed" && "removed", from && `renamed from ${code(from)}`, opaque, note].filter(Boolean);
  const remark: ToolCallContent = { type: "content", content: asText(`${code(path)}: ${facts.join(", ")}`) };
  if (opaque) return [remark];
  const [before, after] = await Promise.all([run.read("base", from ?? path), run.read("head", path)]);
  const diff: ToolCallContent = {
    type: "diff",
    path: resolve(folder, path),
    oldText: before ? decode(before) : null,
    newText: (after && decode(after)) ?? "",
  };
  return facts.length > 0 ? [remark, diff] : [diff];
}

function describeConflicts({ conflicts }: Applied): string {
  const lines = conflicts.map(({ path, reason }) => `${code(path)}: ${prose(reason)}`);
  return `Nothing was written, because of these conflicts:\n\n${list(lines)}`;
}

async function apply(editor: Editor, run: Run, accept: string[]): Promise<void> {
  const applied = await run.decide({ accept });
  if (applied.conflicts.length > 0) return editor.say(describeConflicts(applied));
  editor.say(`Applied the proposal to ${counted(applied.written.length, "file")}. \`/undo\` takes it back.`);
  const choice = await run.choice();
  const stale = choice && describeStale(choice);
  if (stale) editor.say(`${prose(stale)} Run them with \`crewboard check\`.`);
  for (const { text, run: way } of await run.nextSteps())
    editor.say(`Still to do: ${prose(text)}${way ? `, with ${code(way.command)} in ${code(way.folder)}` : ""}.`);
}

/** Shows what is undecided, and asks whether to apply it. Gives false if there is nothing. */
export async function offerProposal(editor: Editor, run: Run, folder: string, signal: AbortSignal): Promise<boolean> {
  const files = (await run.proposal())?.files.filter((file) => listUndecided([file]).length > 0) ?? [];
  if (files.length === 0) return false;
  const content: ToolCallContent[] = [];
  for (const file of files) content.push(...(await toContent(run, folder, file)));
  const title = `Apply the changes to ${counted(files.length, "file")}?`;
  const chosen = await editor.choose({ title, kind: "edit", content }, [APPLY, KEEP, REJECT], signal);
  if (chosen === APPLY.name) await apply(editor, run, listUndecided(files));
  else if (chosen === REJECT.name) await run.decide({ reject: listUndecided(files) });
  else editor.say("The proposal stays open. Say what to change, or `/apply` it.");
  return true;
}

export async function undoLast(editor: Editor, run: Run): Promise<void> {
  const undone = await run.undo("last");
  if (undone.conflicts.length > 0) editor.say(describeConflicts(undone));
  else if (undone.written.length > 0) editor.say(`Took back the changes to ${counted(undone.written.length, "file")}.`);
  else editor.say("No file had to be changed back.");
}
