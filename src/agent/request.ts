import { setTimeout as sleep } from "node:timers/promises";
import type { SelectedModel } from "../models/choose";
import { stoppedUsage } from "../models/estimate";
import type { ModelRequest, Outcome } from "../models/model";
import { retryDelay } from "../models/retry";
import { Halted, type RunJournal } from "../run/journal";
import type { Reply, Usage } from "../run/schema/conversation";
import type { Stop } from "../run/schema/stops";
import { findAgent } from "../run/state/queries";
import { startStopwatch } from "../run/stopwatch";
import type { Agent } from "./agent";
import type { Thread } from "./conversation";
import { readPartialField } from "./partial-input";

export interface Question extends Pick<ModelRequest, "system" | "tools" | "turns" | "sharedTurns" | "maxOutputTokens"> {
  model: SelectedModel;
  role: string;
  /** A summary is no part of the conversation, and is not shown as the agent's words. */
  isSummary?: boolean;
}

/** What one agent's failure leaves to that agent. The rest is retried here, or pauses the run. */
interface OwnFailure {
  kind: "cut_off" | "malformed" | "overflow" | "refused" | "bad_request";
  message: string;
}

function halt(journal: RunJournal, stop: Stop): never {
  if (!journal.state.halt) journal.record({ type: "run_halted", stop });
  throw new Halted();
}

/** One try, with its cost in the journal. A reply that is stopped or breaks off after it began is charged for too. */
async function callAndCharge<Context>(
  { id, journal, signal }: Agent<Context>,
  thread: Thread,
  { model: selected, role, isSummary }: Question,
  sent: ModelRequest,
): Promise<Outcome> {
  const elapsed = startStopwatch();
  function charge(usage: Usage, reply?: Reply): void {
    const ms = elapsed();
    const cost_usd = selected.cost(usage);
    thread.record({ type: "model_called", agent: id, role, model: selected.model.id, ms, usage, cost_usd, reply });
  }

  let answerLength = 0;
  let begun: { text: string; usage?: Usage } | undefined;
  const outcome = await selected.model
    .call(sent, {
      signal,
      onStart(usage) {
        begun = { text: "", usage };
      },
      onInput(tool, json) {
        const field = sent.tools.find(({ name }) => name === tool)?.streams;
        const text = field ? readPartialField(json, field).slice(answerLength) : "";
        answerLength += text.length;
        if (text) journal.stream({ agent: id, kind: "answer", text });
      },
      onText(kind, text) {
        if (begun) begun.text += text;
        if (!isSummary) journal.stream({ agent: id, kind, text });
      },
    })
    .catch((error: unknown) => {
      if (begun) charge(stoppedUsage(sent, begun.text, begun.usage));
      throw error;
    });
  const usage = outcome.usage ?? (begun && stoppedUsage(sent, begun.text, begun.usage));
  if (usage) charge(usage, "reply" in outcome && !isSummary ? outcome.reply : undefined);
  return outcome;
}

/** The one place where a model is called: after the limits, with every try paid for in the journal. */
export async function request<Context>(
  agent: Agent<Context>,
  thread: Thread,
  question: Question,
): Promise<{ reply: Reply } | { failure: OwnFailure }> {
  const { id, identity, journal, budget, signal } = agent;
  const { model, role, system, tools, turns, sharedTurns, maxOutputTokens } = question;
  const wanted: ModelRequest = {
    system,
    tools,
    turns,
    sharedTurns,
    maxOutputTokens,
    effort: model.effort,
    step: findAgent(journal.state, id)?.replies ?? 0,
    tags: { run: journal.state.id, role, task: identity.task },
  };
  for (let retries = 0; ; retries++) {
    signal.throwIfAborted();
    const reservation = await budget.reserve(model, wanted, signal);
    if ("stop" in reservation) halt(journal, reservation.stop);

    const sent = { ...wanted, maxOutputTokens: reservation.maxOutputTokens };
    const outcome = await callAndCharge(agent, thread, question, sent).finally(reservation.release);
    if ("reply" in outcome) return outcome;

    const { kind, message } = outcome.failure;
    if (kind === "account") halt(journal, { name: "account", message });
    if (kind !== "transient") return { failure: { kind, message } };
    const wait = retryDelay(outcome.failure, retries);
    if (wait === undefined) halt(journal, { name: "service_down", message });
    thread.record({ type: "model_retrying", agent: id, reason: message, wait_ms: Math.round(wait) });
    await sleep(wait, undefined, { signal });
  }
}
