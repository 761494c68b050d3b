import * as vscode from "vscode";
import type { Project } from "../../engine/api";
import { UserError } from "../../run/errors";
import { typedPart } from "../../run/protocol/panel-messages";
import { PLAN_ANSWERS } from "../../run/schema/asks";
import { CONFIG_FILE } from "../../run/schema/config";
import type { SettingsInput } from "../../run/schema/settings";
import { openAsks, sumSpend } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { dollarsText, STATUS_WORDS } from "../../run/views/wording";
import { command, oneLine, showMessage } from "../messages";
import { pathIn } from "../session/buffers";
import type { Projects } from "../session/projects";
import type { Session } from "../session/session";
import { settingsFor } from "../session/settings";
import { withAttachments } from "../webview/attachments";
import type { Panel } from "../webview/register";
import { DEMO_REQUEST } from "./demo";

async function askForRequest(options: vscode.InputBoxOptions): Promise<string | undefined> {
  const request = await vscode.window.showInputBox({ ...options, ignoreFocusOut: true });
  if (request?.trim() === "") throw new UserError("The request is empty: say what the team should build.");
  return request;
}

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

/** Starting, steering and reopening whole runs. */
export function registerRuns(session: Session, projects: Projects, panel: Panel): vscode.Disposable {
  /** A request that could not start, as for want of a key, is offered again. */
  let unsent: string | undefined;

  async function start(typed: string, project: Project, after?: string): Promise<void> {
    const request = await withAttachments(typed, false, project.folder);
    const started = await session.start({ request, after }, project);
    unsent = started ? undefined : typed;
    // By now the user may be typing elsewhere, or have the palette open.
    if (started) await panel.show({ preserveFocus: true });
  }

  async function buildFeature(given?: unknown): Promise<void> {
    const project = await projects.choose();
    if (!project) return;
    const options = settingsFor(project.folder).replay
      ? { prompt: "This is a replay: the model's replies come from a recording.", value: DEMO_REQUEST }
      : { prompt: "What should the team build? You approve its plan first.", placeHolder: DEMO_REQUEST, value: unsent };
    const request = typeof given === "string" ? given : await askForRequest({ title: "Build a Feature", ...options });
    if (request !== undefined) await start(request, project);
  }

  async function followUp(): Promise<void> {
    const { run, project } = session;
    if (!run || !project) return;
    const request = await askForRequest({
      title: "Follow Up",
      value: unsent,
      prompt: "What next? The team knows what you accepted and rejected.",
    });
    if (request !== undefined) await start(request, project, run.id);
  }

  async function approvePlan(): Promise<void> {
    const ask = session.run && openAsks(session.run.state).find(({ kind }) => kind === "plan");
    if (!ask) throw new UserError("No plan is waiting for approval.");
    await session.steer({ type: "answer", id: ask.id, answer: PLAN_ANSWERS.approve });
  }

  async function resume(): Promise<void> {
    const settings = session.run && (await askForLargerBudget(session.run.state, session.newSettings()));
    if (settings) await session.resume(settings);
  }

  /** A drive reads the project's config once, as it starts. */
  function offerConfig({ uri }: vscode.TextDocument): void {
    if (session.driver === "here" && session.project && pathIn(session.project.folder, uri) === CONFIG_FILE)
      showMessage("info", `The run in progress still uses the earlier ${CONFIG_FILE}.`, {
        title: "Use the New One",
        command: "crewboard.rereadConfig",
      });
  }

  async function rereadConfig(): Promise<void> {
    if (session.run?.driver() === "here" && (await session.stop())) session.goOn();
  }

  async function openRun(): Promise<void> {
    const project = await projects.choose();
    if (!project) return;
    const picks = (await project.list()).map(({ id, request, status, startedAt, cost_usd }) => ({
      id,
      label: oneLine(typedPart(request)),
      description: id === session.run?.id ? "on show" : undefined,
      detail: [
        STATUS_WORDS[status],
        new Date(startedAt).toLocaleString(),
        cost_usd === null ? [] : dollarsText(cost_usd),
        id,
      ]
        .flat()
        .join(" · "),
    }));
    if (picks.length === 0)
      return showMessage("info", "This folder has no runs yet.", {
        title: "Build a Feature",
        command: "crewboard.buildFeature",
      });
    const picked = await vscode.window.showQuickPick(picks, { placeHolder: "Which run?", matchOnDetail: true });
    if (picked && (await session.open(picked.id, project))) await panel.show();
  }

  return vscode.Disposable.from(
    command("crewboard.buildFeature", buildFeature),
    command("crewboard.followUp", followUp),
    command("crewboard.approvePlan", approvePlan),
    command("crewboard.stop", () => session.stop()),
    command("crewboard.resume", resume),
    command("crewboard.rereadConfig", rereadConfig),
    vscode.workspace.onDidSaveTextDocument(offerConfig),
    command("crewboard.openRun", openRun),
    command("crewboard.showPanel", () => panel.show()),
  );
}
