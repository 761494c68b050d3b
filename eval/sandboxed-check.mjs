import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * Runs a command in the sandbox on the workplace's files, and gives its result with the names of its tests.
 * The engine tries a plan's checks while the plan waits for approval, so the run is stopped there and asks no model.
 */
export async function runSandboxedCheck({ command, setup }, { work, folder, env }, dist) {
  const { openProject } = await import(pathToFileURL(join(dist, "index.js")).href);
  const replay = join(work, "no-replies.jsonl");
  writeFileSync(replay, "");
  const task = { id: "none", role: "generalist", title: "Nothing", description: "Nothing.", owns: ["**"] };
  // The recipe's own setup would be skipped, as one that the user has run on these files.
  const plan = { summary: "Only the check runs.", tasks: [task], checks: [command], setup: setup && `(${setup})` };
  const project = await openProject({ folder, env });
  const sandbox = (await project.doctor({ replay })).find(({ subject }) => subject === "sandbox");
  if (!sandbox.ok) throw new Error(`The large cases need the sandbox. ${sandbox.detail}`);
  const run = await project.create({ request: "Run the check.", plan }, { replay, checks: [command] });

  let result;
  let stopped;
  run.subscribe({
    onEvent(event) {
      // As in an unattended run, nothing gets consent.
      if (event.type === "asked" && event.ask.kind !== "plan")
        void Promise.resolve().then(() => run.steer({ type: "answer", id: event.ask.id, answer: "Refuse" }));
      if (event.type !== "checks_ran") return;
      [result] = event.results;
      stopped = Promise.resolve().then(() => run.stop());
    },
  });
  await run.drive();
  await stopped;
  if (!result) throw new Error(`\`${command}\` did not run. ${run.state.stop?.message ?? ""}`);
  return result;
}
