// `npm run bench -- [NAME…] [--runs N]`. The benchmarks are imported late, since they need installed packages.
import { availableParallelism, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { main } from "../main.mjs";
import { installPackages } from "../npm-packages.mjs";

const BENCHMARKS = {
  steps: () => import("./steps.mjs"),
  commands: () => import("./commands.mjs"),
  team: () => import("./team.mjs"),
  scheduler: () => import("./scheduler.mjs"),
  size: () => import("./steps.mjs"),
  growth: () => import("./growth.mjs"),
  apply: () => import("./apply.mjs"),
  editor: () => import("./editor.mjs"),
  panel: () => import("./panel.mjs"),
  pool: () => import("./pool.mjs"),
  workers: () => import("./pool.mjs"),
};

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { runs: { type: "string", default: "5" } },
  });
  const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". They are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  if (!/^[1-9]\d*$/.test(values.runs)) throw new Error("--runs takes a whole number above 0.");
  installPackages();
  console.log(
    `Median (least to greatest). Node ${process.versions.node}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}.`,
  );
  for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS))
    await (await BENCHMARKS[name]())[name](Number(values.runs));
});
