// A model that plays a script, for the fakes to serve: `startFakeAnthropic(script({ planner: [...], api: [...] }))`.

export const say = (text) => ({ text });
export const call = (name, input = {}) => ({ calls: [{ name, input }] });
/** Several calls in one reply. */
export const all = (...replies) => Object.assign({}, ...replies, { calls: replies.flatMap(({ calls = [] }) => calls) });

export const task = (id, role, owns, more) => ({
  id,
  role,
  title: `Build ${id}`,
  description: `Build ${id}.`,
  owns,
  ...more,
});
export const plan = (tasks, more) => call("submit_plan", { summary: "A scripted plan.", tasks, ...more });
export const read = (path) => call("read_file", { path });
export const write = (path, content) => call("write_file", { path, content });
export const edit = (path, before, after) =>
  call("edit_file", { path, edits: [{ old_text: before, new_text: after }] });
export const shell = (command, more) => call("run_command", { command, ...more });
export const finish = (summary = "Finished.") => call("finish", { summary });
export const answer = (text) => call("submit_answer", { answer: text });
export const finding = (path, message, more) => ({ path, message, severity: "blocking", ...more });
export const approve = (...findings) => call("submit_review", { approved: true, score: 9, summary: "Fine.", findings });
export const reject = (...findings) =>
  call("submit_review", { approved: false, score: 3, summary: "Needs work.", findings });

export const refuse = () => ({ stop: "refusal" });
export const overflow = () => ({ status: 400, message: "prompt is too long: 1200000 tokens > 1000000 maximum" });
/** A step whose first tries meet these faults, such as `{ status: 529 }` or `{ cut: "socket" }`. */
export const flaky = (reply, ...faults) => ({ ...reply, faults });

/**
 * Orders steps across agents, or against the test. `hold(reply)` is a step that begins to answer and then waits for
 * `open()`; `reached` resolves when it is first asked for. `opens(reply)` is a step that opens the gate.
 */
export function gate() {
  let open;
  let reach;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  return {
    open,
    opened,
    reached,
    hold: (reply) => (request) => {
      reach(request);
      return { ...reply, hold: opened };
    },
    opens: (reply) => () => {
      open();
      return reply;
    },
  };
}

const UNLESS_SCRIPTED = { reviewer: [approve()], summary: () => say("A scripted summary of the work so far.") };
const ends = (reply) => reply?.calls?.some(({ name }) => /^(finish|give_up|submit_\w+)$/.test(name));

/**
 * `parts` gives each agent (a task's id, `planner`, `reviewer`, `integrator`, `summary`, or `*` for any other) a list of
 * steps, or one function for all its requests. A step is a reply, or a function from the request to one. Unless they
 * are given parts, the reviewer approves and summaries are written.
 *
 * A conversation gets the step after the reply that it ends with, so a retry or a resumed run gets the same step again.
 * A fresh conversation (a reopened task, a second attempt, a compaction) gets the step after the last one delivered; if
 * none is left, it plays the previous conversation again.
 */
export function script(parts) {
  const players = new Map();
  return (request) => {
    const { agent } = request;
    const part = parts[agent] ?? UNLESS_SCRIPTED[agent] ?? parts["*"];
    if (!part) throw new Error(`The script has no part for ${agent}, who was told: ${request.news.slice(-1000)}`);
    if (typeof part === "function") return part(request);
    if (!players.has(agent)) players.set(agent, player(part));
    return players.get(agent)(request);
  };
}

function player(steps) {
  const played = [];
  let opening = 0;

  function indexFor(request) {
    const before = request.after && played.find(({ reply }) => reply === request.after);
    if (before) {
      if (before.index + 1 < steps.length) return before.index + 1;
      if (ends(before.reply)) return before.index;
      throw new Error(`The script for ${request.agent} ran out after: ${request.news.slice(-1000)}`);
    }
    const delivered = played.findLast((turn) => turn.request.finishedAt && !turn.faulty);
    const latest = played.at(-1);
    const repeated = latest?.request.run === request.run && latest?.request.prompt === request.prompt;
    if (repeated && !(latest === delivered && ends(latest.reply))) return latest.index;
    const next = delivered ? delivered.index + 1 : 0;
    if (next < steps.length) opening = next;
    return opening;
  }

  return async (request) => {
    const index = indexFor(request);
    const tries = played.filter((turn) => turn.index === index).length;
    const turn = { request, index };
    played.push(turn);
    const step = steps[index];
    const { faults = [], ...reply } = typeof step === "function" ? await step(request) : step;
    turn.faulty = tries < faults.length;
    turn.reply = { ...reply, ...faults[tries] };
    return turn.reply;
  };
}
