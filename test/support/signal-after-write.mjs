// Makes a command line signal itself just after it has put its first file of the project in place.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { sep } from "node:path";

/** The variables that load this file into a process. */
export const signalAfterWrite = (signal) => ({
  NODE_OPTIONS: `--import=${import.meta.url}`,
  SIGNAL_AFTER_WRITE: signal,
});

const signal = process.env.SIGNAL_AFTER_WRITE;
if (signal) {
  const { rename } = fs;
  let renaming = Promise.resolve();
  let signalled = false;
  // One at a time, so that the signal comes after exactly one file.
  fs.rename = (from, to) => {
    if (!to.startsWith(process.cwd() + sep)) return rename(from, to);
    renaming = renaming.then(async () => {
      await rename(from, to);
      if (!signalled) process.kill(process.pid, signal);
      signalled = true;
    });
    return renaming;
  };
  syncBuiltinESMExports();
}
