import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Builds a case with the command line, then tries the hidden tests on what was proposed, ready or not. */
export async function runCase(definition, attempt, workplace, { dist, settings, project }) {
  const { folder, env, resumed } = workplace;
  const cli = join(dist, "cli.js");
  const checks = project.checks.flatMap((check) => ["--check", check]);
  const solo = attempt.mode === "solo" ? ["--solo"] : [];
  const start = resumed ? ["resume"] : ["run", definition.request, ...solo, ...checks];
  const child = spawn(process.execPath, [cli, ...start, "--yes", "--json", ...toFlags(settings)], {
    cwd: folder,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const recorded = attempt.events().at(-1)?.seq ?? 0;
  let result;
  for await (const line of createInterface(child.stdout)) {
    const event = JSON.parse(line);
    if (event.type === "result") result = event;
    else if (event.seq > recorded) attempt.record(event);
  }
  await closed;
  if (!result || result.status === "paused") return undefined;

  // With nothing proposed these two fail, and the tests then meet the project as it was.
  const crewboard = (command) => spawnSync(process.execPath, [cli, command], { cwd: folder, env });
  attempt.write("proposal.patch", crewboard("diff").stdout);
  crewboard("apply");
  const tests = await project.tryHiddenTests(workplace, attempt);
  return { status: result.status, proof: result.proof.level, passed: tests.every(({ passed }) => passed), tests };
}

function toFlags({ provider, model, base_url, budget_usd, max_tokens }) {
  return Object.entries({ provider, model, "base-url": base_url, budget: budget_usd, "max-tokens": max_tokens })
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => [`--${name}`, String(value)]);
}
