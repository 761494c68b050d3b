import * as vscode from "vscode";
import { LIMITS } from "../../run/limits";
import type { AttemptRow } from "../../run/protocol/panel-messages";
import type { SettingsInput } from "../../run/schema/settings";
import { hasApplied } from "../../run/state/queries";
import { describeVerdicts, rankAttempts, summarizeAttempt } from "../../run/views/attempts";
import { hasEnded } from "../../run/views/phase";
import { counted } from "../../run/views/wording";
import type { Turn } from "./turn";

// Several attempts at one request: asking which to make, and comparing them.

const MOST = LIMITS.runsOfOneRequest;

const splitModels = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

async function askForModels(): Promise<SettingsInput[] | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Several Attempts",
    prompt: "A model of your provider for each attempt, with commas between them.",
    ignoreFocusOut: true,
    validateInput(text) {
      const { length } = splitModels(text);
      return length >= 2 && length <= MOST ? undefined : `Name 2 to ${MOST} models.`;
    },
  });
  return typed === undefined ? undefined : splitModels(typed).map((model) => ({ model, models: {} }));
}

/** Gives what to lay over the user's settings for each attempt. Undefined if the user backs out. */
export async function askForAttempts(): Promise<SettingsInput[] | undefined> {
  const counts = Array.from({ length: MOST - 1 }, (_, index) => index + 2);
  const picked = await vscode.window.showQuickPick(
    [...counts.map((count) => ({ label: `${count} attempts`, count })), { label: "On different models…", count: 0 }],
    { title: "Several Attempts", placeHolder: "They share your budget, and ask you nothing. The best is proposed." },
  );
  if (!picked) return undefined;
  return picked.count > 0 ? Array.from({ length: picked.count }, () => ({})) : askForModels();
}

/** None until all have ended, since one that is still at work may turn out better. */
export function findBestAttempt(attempts: readonly Turn[]): Turn | undefined {
  const isOver = attempts.every(({ state, phase }) => hasEnded(state) || phase.kind === "paused");
  const [best] = isOver ? rankAttempts(attempts) : [];
  return best && hasEnded(best.state) ? best : undefined;
}

/** In the order of their numbers, so that no row moves under the pointer. */
export function listAttemptRows(attempts: readonly Turn[]): AttemptRow[] {
  const best = findBestAttempt(attempts);
  return attempts.map((turn, index) => {
    const { state, phase } = turn;
    const summary = summarizeAttempt(state);
    const verdicts =
      state.authors.length > 0 && hasEnded(state)
        ? [describeVerdicts(summary), counted(state.authors.length, "file")]
        : [];
    const standing = turn === best ? "Best" : undefined;
    return {
      id: state.id,
      title: summary.model ? `${index + 1}: ${summary.model}` : `Attempt ${index + 1}`,
      phase,
      detail: [phase.words, ...verdicts].join(" · "),
      cost_usd: summary.cost_usd,
      standing: hasApplied(state) ? "Accepted" : standing,
    };
  });
}
