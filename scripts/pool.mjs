// `npm run pool [-- --port N]`: a Temporal server and two workers on this machine, until Ctrl+C.
import { once } from "node:events";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { findPrefix, root, run } from "./programs.mjs";
import { installPrograms, TO_RUN } from "./system-programs.mjs";
import { startServer, startWorker } from "./temporal.mjs";

const WORKERS = ["first", "second"];

await main(async () => {
  const { port } = parseArgs({ options: { port: { type: "string", default: "7233" } } }).values;
  installPackages();
  installPrograms(TO_RUN);
  run(process.execPath, ["esbuild.mjs"]);
  const dist = join(root, "dist");
  const folder = findPrefix("pool");
  const server = await startServer({ home: join(folder, "server"), port });
  const { address } = server;
  const started = [server];
  try {
    for (const name of WORKERS) {
      const onOutput = (text) => process.stdout.write(text.replace(/^(?=.)/gm, `[${name}] `));
      // With the user's variables, by which a worker finds their toolchains and registries.
      started.unshift(await startWorker({ dist, home: join(folder, name), address, env: process.env, onOutput }));
    }
    console.log(
      `\nIn a project, run: node ${join(dist, "cli.js")} run --temporal ${address} "…"\nCtrl+C ends the pool.`,
    );
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM"), server.exited]);
  } finally {
    for (const one of started) await one.stop();
  }
});
