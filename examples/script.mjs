// Builds a request in the current folder, and applies it if the checks pass and the reviewer approves.
//   ANTHROPIC_API_KEY=... node script.mjs "Let users tag notes"
import { openProject, resultOf } from "crewboard";

const project = await openProject({ folder: process.cwd() });
const run = await project.create({ request: process.argv.slice(2).join(" ") }, { unattended: true, budget_usd: 2 });
run.subscribe({ onEvent: (event) => event.type === "task_merged" && console.error(`Built ${event.task}.`) });
await run.drive();

const proposal = await run.proposal();
if (run.state.status === "ready" && proposal) {
  const hunks = proposal.files.flatMap((file) => file.hunks);
  await run.decide({ accept: hunks.map(({ id }) => id) });
}
console.log(JSON.stringify(resultOf(run.state, await run.files())));
