#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { fetchThroughProxy } from "../engine/index";
import { errorMessage, UserError } from "../run/errors";
import { EXIT, err, plain } from "./output";
import { createProgram, withDefaultCommand } from "./program";

// The only WebAssembly here is fetch's HTTP parser. Optimising it costs 28 MiB, and gains nothing at a model's pace.
// Fetch is loaded first, since Node discards the compiled form of its own modules once a flag has changed.
new Headers();
setFlagsFromString("--liftoff-only");

// A reader that has gone, as in `crewboard diff | head`, is no reason to abandon a run or an apply.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });

try {
  await fetchThroughProxy(process.env);
  await createProgram().parseAsync(withDefaultCommand(process.argv.slice(2)), { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  else {
    err.say(plain(`crewboard: ${errorMessage(error)}`));
    if (process.env.CREWBOARD_DEBUG) console.error(error);
    else if (!(error instanceof UserError)) err.say("Set CREWBOARD_DEBUG=1 to see where this came from.");
    process.exitCode = error instanceof UserError ? EXIT.usage : EXIT.failed;
  }
}
