import type { Command } from "commander";
import type { Run, Steer } from "../../engine/index";
import { UserError } from "../../run/errors";
import { openAsks } from "../../run/state/queries";
import { openCurrentRun, RUN_OPTION } from "../current-project";
import { out } from "../output";
import { answerIn } from "../questions";

interface Options {
  run?: string;
}

async function send({ run: id }: Options, make: (run: Run) => Steer): Promise<void> {
  const run = await openCurrentRun(id);
  const command = make(run);
  const live = run.driver() === "elsewhere";
  if (command.type === "stop_run" && !live) return out.say("The run is not going on.");
  await run.steer(command);
  out.say(live ? "Done." : "Recorded. It takes effect at `crewboard resume`.");
}

function answerTo({ state }: Run, text: string): Steer {
  const [ask] = openAsks(state);
  if (!ask) throw new UserError("The run is not waiting for an answer.");
  return { type: "answer", id: ask.id, answer: answerIn(ask, text.trim()) ?? text };
}

/** For a second terminal, while the run goes on in the first or in the editor. */
export function addSteerCommands(program: Command): void {
  const command = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option(...RUN_OPTION);
  command("note <task> <text...>", 'send a note to a task, to "planner" or to "all"').action(
    (to: string, words: string[], options: Options) =>
      send(options, () => ({ type: "note", to, text: words.join(" ") })),
  );
  command("answer <text...>", "answer the oldest open question").action((words: string[], options: Options) =>
    send(options, (run) => answerTo(run, words.join(" "))),
  );
  command("stop [task]", "stop one task, or pause the whole run").action((task: string | undefined, options: Options) =>
    send(options, () => (task ? { type: "stop_task", task } : { type: "stop_run" })),
  );
  const onTask = [
    ["retry", "retry_task", "start a task afresh"],
    ["skip", "skip_task", "go on without a task"],
    ["take", "take_partial", "put a failed task's incomplete work into the proposal"],
  ] as const;
  for (const [name, type, description] of onTask)
    command(`${name} <task>`, description).action((task: string, options: Options) =>
      send(options, () => ({ type, task })),
    );
}
