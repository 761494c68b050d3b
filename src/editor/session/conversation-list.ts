import { basename } from "node:path";
import * as vscode from "vscode";
import type { Project, RunSummary } from "../../engine/api";
import { UserError } from "../../run/errors";
import { type ConversationRow, typedPart } from "../../run/protocol/panel-messages";
import type { RunEvent } from "../../run/schema/events";
import { serial } from "../../run/serial";
import { isActive, sumSpend } from "../../run/state/queries";
import { toPhase } from "../../run/views/phase";
import { addCosts } from "../../run/views/wording";
import { logFault } from "../messages";
import type { Conversations } from "./conversations";
import type { Projects } from "./projects";
import type { Turn } from "./turn";

const CONVERSATIONS_LISTED = 50;
const CHANGES_ROW: RunEvent["type"][] = [
  "status_changed",
  "run_halted",
  "asked",
  "answered",
  "task_merged",
  "planner_woke",
  "planner_replied",
  "plan_proposed",
  "plan_restored",
];

interface Listed {
  project: Project;
  first: RunSummary;
  latest: RunSummary;
  turns: RunSummary[];
}

async function listConversations(project: Project): Promise<Listed[]> {
  const byId = new Map<string, Listed>();
  for (const run of await project.list()) {
    const listed = byId.get(run.conversation) ?? { project, first: run, latest: run, turns: [] };
    listed.first = run;
    listed.turns.push(run);
    byId.set(run.conversation, listed);
  }
  return [...byId.values()];
}

/** Only its journal says what such a turn is doing, or what it asks. */
function isUnderWay({ status, needsUser }: RunSummary): boolean {
  return isActive(status) || (status === "paused" && needsUser);
}

/** The conversations of the workspace's folders, and any other that this window follows, such as the demo. */
export class ConversationList implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  private listed: Listed[] = [];
  private readonly inOrder = serial();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly conversations: Conversations,
    private readonly projects: Projects,
  ) {
    this.listeners = vscode.Disposable.from(
      conversations.onDidShow(() => this.refresh().catch(logFault)),
      conversations.onDidChangeDriver(() => this.changes.fire()),
      conversations.onEvent(({ event }) => {
        if (CHANGES_ROW.includes(event.type)) this.changes.fire();
      }),
    );
  }

  /** The latest first. */
  get rows(): ConversationRow[] {
    const spansFolders = new Set(this.listed.map(({ project }) => project)).size > 1;
    return this.listed.map((listed) => {
      const { project, first, latest, turns } = listed;
      const turn = this.findLeadingTurn(listed);
      const costs = turns.map(({ id, cost_usd }) =>
        id === turn?.run.id ? sumSpend(turn.state.spend).cost_usd : cost_usd,
      );
      return {
        id: first.conversation,
        title: typedPart(first.request),
        phase: turn?.phase ?? toPhase(latest.status),
        needs_user: turn?.needsUser ?? false,
        at: latest.startedAt,
        cost_usd: addCosts(costs),
        folder: spansFolders ? basename(project.folder) : undefined,
      };
    });
  }

  /** Reads the runs from disk again, since a terminal or another window may have added some. */
  refresh(): Promise<void> {
    return this.inOrder(async () => {
      const { conversations } = this;
      await conversations.restored;
      const followed = conversations.followed.map(({ project }) => project);
      const projects = new Set([...(await this.projects.openAll()), ...followed]);
      const all = (await Promise.all([...projects].map(listConversations))).flat();
      this.listed = all.sort((a, b) => b.latest.startedAt - a.latest.startedAt).slice(0, CONVERSATIONS_LISTED);
      for (const { project, latest } of this.listed)
        if (isUnderWay(latest)) await conversations.follow(project, latest);
      this.changes.fire();
    });
  }

  async open(id: string): Promise<void> {
    const listed = this.listed.find(({ first }) => first.conversation === id);
    if (!listed) throw new UserError("That conversation is no longer kept. Choose another from the list.");
    const turn = this.findLeadingTurn(listed)?.run ?? listed.latest;
    await this.conversations.open(listed.project, { id: turn.id, conversation: id });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Mostly the latest. An earlier turn is at work again when its checks are run, or a terminal revises it. */
  private findLeadingTurn({ latest }: Listed): Turn | undefined {
    const turns = this.conversations.followed.filter(({ conversation }) => conversation === latest.conversation);
    const busy = turns.find((turn) => turn.needsUser || turn.driver !== "nobody");
    return busy ?? turns.find(({ run }) => run.id === latest.id);
  }
}
