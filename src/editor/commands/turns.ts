import * as vscode from "vscode";
import { CONFIG_FILE } from "../../run/schema/config";
import type { SettingsInput } from "../../run/schema/settings";
import { sumSpend } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { dollarsText } from "../../run/views/wording";
import { command, showMessage } from "../messages";
import { pathIn } from "../session/buffers";
import type { Turn } from "../session/turn";
import type { WindowState } from "../session/window-state";

/** A run that has spent its budget would pause again at once, so this asks for more. Undefined if the user cancels. */
async function askForLargerBudget(
  { stop, spend, settings }: RunState,
  now: SettingsInput,
): Promise<SettingsInput | undefined> {
  if (stop?.name !== "budget") return {};
  const { tokens, known_usd } = sumSpend(spend);
  const inTokens = known_usd < settings.budget_usd;
  const [used, raised = 0] = inTokens ? [tokens, now.max_tokens] : [known_usd, now.budget_usd];
  if (raised > used) return {};
  const usedText = inTokens ? `${tokens} tokens` : dollarsText(known_usd);
  const typed = await vscode.window.showInputBox({
    title: "Resume with a Larger Budget",
    prompt: `This run has used ${usedText}. Its new limit, in ${inTokens ? "tokens" : "dollars"}:`,
    value: String(Math.ceil(used * 2)),
    ignoreFocusOut: true,
    validateInput: (text) =>
      Number.isFinite(Number(text)) && Number(text) > used ? undefined : `Give a number above ${usedText}.`,
  });
  if (typed === undefined) return undefined;
  return inTokens ? { max_tokens: Math.ceil(Number(typed)) } : { budget_usd: Number(typed) };
}

async function resume(turn: Turn): Promise<void> {
  const settings = await askForLargerBudget(turn.state, turn.newSettings());
  if (!settings) return;
  await turn.waitUntilReleased();
  turn.resume(settings);
}

/** A drive reads the project's config once, as it starts. */
function offerNewConfig(turn: Turn | undefined, { uri }: vscode.TextDocument): void {
  if (turn?.driver !== "here" || pathIn(turn.project.folder, uri) !== CONFIG_FILE) return;
  showMessage("info", `The run in progress still uses the earlier ${CONFIG_FILE}.`, {
    title: "Use the New One",
    command: "crewboard.rereadConfig",
    arguments: [turn.run.id],
  });
}

async function rereadConfig(turn: Turn): Promise<void> {
  if (turn.run.driver() !== "here") return;
  await turn.run.stop();
  turn.goOn();
}

/** Commands for the turn on show. A notification names its own run, since another may be on show by then. */
export function registerTurnCommands({ conversations, planDrafts }: WindowState): vscode.Disposable {
  const onTurn = (action: (turn: Turn) => Promise<void>) => async (id?: unknown) => {
    await conversations.restored;
    const turn =
      typeof id === "string" ? conversations.followed.find(({ run }) => run.id === id) : conversations.current;
    if (!turn) return false;
    return action(turn);
  };
  /** The other attempts at a request would go on spending out of sight. */
  async function stop(turn: Turn): Promise<void> {
    const { attempts } = conversations;
    const others = attempts.includes(turn)
      ? attempts.filter((other) => other !== turn && other.driver !== "nobody")
      : [];
    await Promise.all([turn, ...others].map(({ run }) => run.stop()));
  }
  return vscode.Disposable.from(
    command("crewboard.approvePlan", () => planDrafts.approve(conversations.current)),
    command("crewboard.stop", onTurn(stop)),
    command("crewboard.resume", onTurn(resume)),
    command("crewboard.rereadConfig", onTurn(rereadConfig)),
    vscode.workspace.onDidSaveTextDocument((document) => offerNewConfig(conversations.current, document)),
  );
}
