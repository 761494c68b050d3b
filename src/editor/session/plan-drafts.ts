import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { PLAN_ANSWERS } from "../../run/schema/asks";
import type { RunEvent } from "../../run/schema/events";
import { type Plan, USER } from "../../run/schema/plan";
import { serial } from "../../run/serial";
import { openAsks } from "../../run/state/queries";
import { findDraftFaults, tidyDraft } from "../../run/views/plan-draft";
import type { Conversations } from "./conversations";
import type { Turn } from "./turn";

function outdatesDraft(event: RunEvent): boolean {
  if (event.type === "plan_proposed") return event.by !== USER;
  return event.type === "plan_approved" || event.type === "plan_returned";
}

const toKey = ({ run }: Turn): string => `planDraft.${run.id}`;

/**
 * The user's edits to a waiting plan, while they are being typed or have a fault. They are kept here and not in a
 * panel, so that the sidebar, the wide panel and the palette all see the same plan.
 */
export class PlanDrafts implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  private readonly inOrder = serial();
  private readonly listener: vscode.Disposable;

  constructor(
    conversations: Conversations,
    private readonly memory: vscode.Memento,
  ) {
    this.listener = conversations.onEvent(({ turn, event }) => {
      if (outdatesDraft(event)) this.set(turn, undefined);
    });
  }

  get(turn: Turn): Plan | undefined {
    return turn.state.planStage === "proposed" ? this.memory.get<Plan>(toKey(turn)) : undefined;
  }

  set(turn: Turn, plan: Plan | undefined): void {
    void this.memory.update(toKey(turn), plan);
    this.changes.fire();
  }

  /** Makes the draft the run's plan. If it has a fault, it stays a draft, and this gives the fault. */
  save(turn: Turn): Promise<string | undefined> {
    return this.inOrder(async () => {
      const draft = this.get(turn);
      if (!draft) return undefined;
      const [fault] = findDraftFaults(draft, turn.state.roles);
      if (fault) return fault.message;
      await turn.steer({ type: "edit_plan", plan: tidyDraft(draft) });
      if (isDeepStrictEqual(this.get(turn), draft)) this.set(turn, undefined);
      return undefined;
    });
  }

  /** Approves the plan that the panel shows, or nothing. */
  async approve(turn: Turn | undefined): Promise<void> {
    const ask = turn && openAsks(turn.state).find(({ kind }) => kind === "plan");
    if (!turn || !ask) throw new UserError("No plan is waiting for approval.");
    if (turn.state.planner.awake)
      throw new UserError("The planner has not yet dealt with your message, and may change the plan. Wait for it.");
    const fault = await this.save(turn);
    if (fault)
      throw new UserError(
        `The plan was not approved, because your edits have a fault. ${fault} Correct or revert them.`,
      );
    await turn.steer({ type: "answer", id: ask.id, answer: PLAN_ANSWERS.approve });
  }

  dispose(): void {
    this.listener.dispose();
  }
}
