import type { Project, Run } from "../../engine/index";
import { UserError } from "../../run/errors";
import { costText, counted, dollarsText } from "../../run/views/wording";
import { applyProposal, undoAll } from "../applying";
import { reviewAtTerminal } from "../commands/review";
import { out, plain } from "../output";

/** What a command can see of the conversation, and do to it. */
export interface ConversationControls {
  project: Project;
  /** Its latest turn. */
  run?: Run;
  startAnew(): void;
  resume(): void;
  quit(): void;
}

interface SlashCommand {
  description: string;
  /** Gives lines to print. Such a command works while a turn is going on, too. */
  describe?(conversation: ConversationControls): Promise<string[]> | string[];
  run?(conversation: ConversationControls): unknown;
}

function requireRun({ run }: ConversationControls): Run {
  if (!run) throw new UserError("This conversation has not begun. Say what you want first.");
  return run;
}

async function openProposal(conversation: ConversationControls): Promise<Run> {
  const { project } = conversation;
  return project.open(await project.findProposingTurn(requireRun(conversation).id));
}

/** A follow-up has no decisions of its own at first, and what the user last applied lies in an earlier turn. */
async function openLastDecided(conversation: ConversationControls): Promise<Run> {
  const { project } = conversation;
  const latest = requireRun(conversation);
  const ids = [...(await project.turns(latest.id)).map(({ id }) => id), latest.id];
  for (const id of ids.reverse()) {
    const run = await project.open(id);
    if (run.state.decisions.length > 0) return run;
  }
  throw new UserError("Nothing of this conversation has been applied.");
}

async function describeCost(conversation: ConversationControls): Promise<string[]> {
  const { id, state } = requireRun(conversation);
  const earlier = await conversation.project.turns(id);
  const costs = [...earlier, ...state.spend].map(({ cost_usd }) => cost_usd);
  const total = costs.includes(null) ? "unknown" : dollarsText(costs.reduce((sum: number, usd) => sum + (usd ?? 0), 0));
  return [
    `This turn: ${costText(state.spend)}. The conversation, in ${counted(earlier.length + 1, "turn")}: ${total}.`,
  ];
}

async function describePatch(conversation: ConversationControls): Promise<string[]> {
  const patch = Buffer.from(await (await openProposal(conversation)).patch()).toString();
  return patch ? patch.trimEnd().split("\n").map(paintPatchLine) : ["Nothing is proposed."];
}

function paintPatchLine(line: string): string {
  if (/^(diff|index|---|\+\+\+) /.test(line)) return out.paint("bold", line);
  if (line.startsWith("@@")) return out.paint("cyan", line);
  if (line.startsWith("+")) return out.paint("green", line);
  return line.startsWith("-") ? out.paint("red", line) : plain(line);
}

function describeCommands(): string[] {
  return [
    ...[...SLASH_COMMANDS].map(([name, { description }]) => `${name.padEnd(9)}${description}`),
    "",
    "Enter sends. For another line, press Alt+Enter or end the line with \\. Tab completes @files and /commands.",
  ];
}

export const SLASH_COMMANDS = new Map<string, SlashCommand>([
  ["/diff", { description: "Show the proposal", describe: describePatch }],
  [
    "/review",
    {
      description: "Accept or reject it change by change",
      run: async (conversation) => reviewAtTerminal(await openProposal(conversation)),
    },
  ],
  [
    "/apply",
    {
      description: "Accept all of it",
      run: async (conversation) => applyProposal(await openProposal(conversation), {}, out),
    },
  ],
  [
    "/undo",
    {
      description: "Take back what you last applied",
      run: async (conversation) => undoAll(await openLastDecided(conversation), out),
    },
  ],
  ["/cost", { description: "Show what the conversation has cost", describe: describeCost }],
  [
    "/resume",
    { description: "Go on with a turn that was interrupted or failed", run: (conversation) => conversation.resume() },
  ],
  ["/new", { description: "Start a new conversation", run: (conversation) => conversation.startAnew() }],
  ["/help", { description: "Show this list", describe: describeCommands }],
  ["/quit", { description: "Leave; `crewboard --continue` comes back", run: (conversation) => conversation.quit() }],
]);
