import * as vscode from "vscode";
import { LIMITS } from "../../run/limits";
import type { Comment } from "../../run/schema/verdicts";
import { command } from "../messages";
import type { Drafts, UnsentComment } from "./drafts";
import type { InlineReview } from "./review";
import type { DraftComment, Threads } from "./threads";

function asComment({ path, line, text, about }: UnsentComment): Comment {
  return { path, line, text: about ? `${text}\n\n(In reply to: ${about})` : text };
}

async function askForComment(): Promise<Comment[]> {
  const text = await vscode.window.showInputBox({
    title: "Request Changes",
    prompt: "What should the team change? To point at a line, comment on it in the review instead.",
    ignoreFocusOut: true,
    validateInput: (value) => {
      if (value.length > LIMITS.messageCharacters) return `Keep it under ${LIMITS.messageCharacters} characters.`;
      return value.trim() ? undefined : "Say what should change.";
    },
  });
  return text ? [{ text: text.trim() }] : [];
}

async function requestChanges({ session }: InlineReview, drafts: Drafts): Promise<void> {
  const sent = drafts.all;
  const returnToProposal = session.rememberProposal();
  const comments = sent.length > 0 ? sent.map(asComment) : await askForComment();
  if (!session.run || comments.length === 0) return;
  await returnToProposal();
  await session.requestChanges(comments);
  await drafts.remove(sent.map(({ id }) => id));
}

export function registerComments(review: InlineReview, drafts: Drafts, threads: Threads): vscode.Disposable {
  const add = async ({ thread, text }: vscode.CommentReply): Promise<void> => {
    if (text.trim()) await drafts.add({ ...threads.claim(thread), text: text.trim() });
  };
  return vscode.Disposable.from(
    command("crewboard.startComment", (row: number) => {
      const editor = vscode.window.activeTextEditor;
      if (editor) editor.selection = new vscode.Selection(row, 0, row, 0);
      return vscode.commands.executeCommand("workbench.action.addComment");
    }),
    command("crewboard.addComment", add),
    command("crewboard.sendComment", async (reply: vscode.CommentReply) => {
      await add(reply);
      await requestChanges(review, drafts);
    }),
    command("crewboard.editComment", ({ draft }: DraftComment) => threads.edit(draft)),
    command("crewboard.cancelEdit", () => threads.edit(undefined)),
    command("crewboard.saveComment", async ({ draft, body }: DraftComment) => {
      const text = (typeof body === "string" ? body : body.value).trim();
      await (text ? drafts.reword(draft.id, text) : drafts.remove([draft.id]));
      threads.edit(undefined);
    }),
    command("crewboard.deleteComment", ({ draft }: DraftComment) => drafts.remove([draft.id])),
    command("crewboard.requestChanges", () => requestChanges(review, drafts)),
  );
}
