import { errorMessage, Refusal, saysDiskIsFull } from "../run/errors";
import { Halted, until } from "../run/journal";
import { LIMITS } from "../run/limits";
import type { ToolCall } from "../run/schema/conversation";
import type { EventBody } from "../run/schema/events";
import { truncateMiddle } from "../text/truncate";
import type { Agent } from "./agent";
import type { Thread } from "./conversation";
import { hashCall, timesSeen, withdrawnFor } from "./guards";
import type { Call, Output, Tool } from "./tool";

const LABEL_CHARACTERS = 160;
const READS_AT_ONCE = 8;

type StartedReads = Map<ToolCall, Promise<Output | string>>;

const asOutput = (output: Output | string): Output => (typeof output === "string" ? { text: output } : output);

function findUsableTool<Context>(agent: Agent<Context>, { conversation }: Thread, name: string): Tool<Context> {
  const tool = agent.tools.find((candidate) => candidate.name === name);
  if (!tool)
    throw new Refusal(`You have no tool "${name}". Yours are: ${agent.tools.map((own) => own.name).join(", ")}.`);
  const steps = withdrawnFor(conversation.steps, name);
  if (steps > 0)
    throw new Refusal(`${name} is withdrawn for ${steps} more steps, as it failed twice running. Work without it.`);
  return tool;
}

/** Starts the reads at the front of a reply's calls together. Their results are still recorded in order. */
function startReads<Context>(
  { tools }: Agent<Context>,
  calls: readonly ToolCall[],
  reads: StartedReads,
  { context, call }: { context: Context; call: Call },
): void {
  for (const toolCall of calls.slice(0, READS_AT_ONCE)) {
    const tool = tools.find(({ name }) => name === toolCall.name);
    if (!tool?.readsOnly) return;
    if (reads.has(toolCall)) continue;
    const reading = tool.run(toolCall.input, context, call);
    // A failure is met when that call's turn comes.
    reading.catch(() => {});
    reads.set(toolCall, reading);
  }
}

/** Runs one call and records its result. Only a stop or a pause leaves it without one, to be taken up again. */
async function runCall<Context>(
  agent: Agent<Context>,
  thread: Thread,
  toolCall: ToolCall,
  reads: StartedReads,
): Promise<Output> {
  const { journal, signal } = agent;
  const { conversation } = thread;
  const { id, name, input } = toolCall;
  let started = performance.now();
  let broke = false;
  let concluded: Output | undefined;
  const call: Call = {
    agent: agent.id,
    key: `${agent.id}:${conversation.replySeq}:${conversation.unanswered.length}`,
    signal,
    followsFailure: conversation.steps.at(-1)?.some(({ failed, nonzero }) => failed || nonzero) ?? false,
    memo: conversation.memo,
    mark: (memo) => thread.record({ type: "call_marked", agent: agent.id, call: id, memo }),
    stream: (text) => journal.stream({ agent: agent.id, kind: "output", text }),
    async until(holds) {
      if (holds()) return;
      const since = performance.now();
      agent.slot?.release();
      await until(journal, holds, signal);
      // The work of an agent that was merged meanwhile is over, and its call only needs its result.
      if (!signal.aborted) await agent.slot?.acquire(signal);
      started += performance.now() - since;
    },
    conclude(events: EventBody[], given) {
      // A task that was stopped a moment ago must not go on to change the run.
      if (events.length > 0) signal.throwIfAborted();
      const output = asOutput(given);
      const { failed = false, images, changed, nonzero } = output;
      const result = {
        call: id,
        text: truncateMiddle(output.text, LIMITS.resultCharacters) || "Done.",
        failed,
        images,
      };
      const ms = Math.round(performance.now() - started);
      thread.record(...events, {
        type: "call_finished",
        agent: agent.id,
        ms,
        result,
        changed,
        broke: broke || undefined,
        nonzero: nonzero || undefined,
      });
      concluded = output;
      return output;
    },
  };

  const label = agent.tools.find((tool) => tool.name === name)?.label(input) ?? name;
  thread.record({
    type: "call_started",
    agent: agent.id,
    call: id,
    name,
    label: label.replace(/\s+/g, " ").slice(0, LABEL_CHARACTERS),
  });
  const context = await agent.context();
  let output: Output;
  try {
    const tool = findUsableTool(agent, thread, name);
    if (tool.readsOnly) startReads(agent, conversation.unanswered, reads, { context, call });
    output = asOutput(await (reads.get(toolCall) ?? tool.run(input, context, call)));
    if (tool.changed && timesSeen(conversation.steps, hashCall(toolCall, output.text)) > 0)
      output.changed = await tool.changed(context);
  } catch (error) {
    if (signal.aborted || error instanceof Halted) throw error;
    broke = !(error instanceof Refusal);
    // No model can work around this, so the run stops before it pays for one to try.
    if (broke && saysDiskIsFull(errorMessage(error))) throw error;
    const blame = broke ? `${name} itself failed, through no fault of yours: ` : "";
    output = { text: blame + errorMessage(error), failed: true };
  }
  return concluded ?? call.conclude([], output);
}

/** Runs the last reply's remaining calls, in order, until one of them ends the agent's work. */
export async function runCalls<Context>(
  agent: Agent<Context>,
  thread: Thread,
): Promise<{ ended: boolean; changed: string[] }> {
  const changed: string[] = [];
  const reads: StartedReads = new Map();
  for (const call of [...thread.conversation.unanswered]) {
    agent.signal.throwIfAborted();
    const output = await runCall(agent, thread, call, reads);
    changed.push(...(output.changed ?? []));
    if (output.ends) return { ended: true, changed };
  }
  return { ended: false, changed };
}
