// `crewboard apply` on a proposal of very many files, and on one very large file.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { finish, plan, shell, task } from "../../test/support/script.mjs";
import { createProject, crewboard, git, report, runArgs, tempDir } from "./harness.mjs";

const FILES = 2_000;
const LARGE_LINES = 400_000;

async function measure(title, runs, folder, command) {
  const place = { folder, home: tempDir() };
  const parts = { planner: [plan([task("solo", "backend", ["**"])])], solo: [shell(command), finish()] };
  await crewboard(runArgs, { ...place, parts });
  await report(title, runs, async () => {
    const applied = await crewboard(["apply"], place);
    if (git(folder, "status", "--short").length === 0) throw new Error("Nothing was applied.");
    const undone = await crewboard(["undo"], place);
    return {
      "Apply, ms": applied.wallMs,
      "Apply, MiB": applied.engine,
      "Undo, ms": undone.wallMs,
      "Undo, MiB": undone.engine,
    };
  });
}

export async function apply(runs) {
  const raiseLimits = "find src -name '*.js' -exec perl -pi -e 's/LIMIT = 10/LIMIT = 99/' {} +";
  await measure(`One line in each of ${FILES} files`, runs, createProject(FILES + 1), raiseLimits);

  const folder = tempDir();
  const lines = Array.from({ length: LARGE_LINES }, (_, n) => `${`line ${n} kept`.padEnd(22)}\n`);
  writeFileSync(join(folder, "large.txt"), lines.join(""));
  for (const args of ["init -q", "add -A", "commit -qm Start"]) git(folder, ...args.split(" "));
  await measure(
    "Twenty lines in a file of 9 MiB",
    runs,
    folder,
    "perl -pi -e 's/kept/new/ if $. % 20000 == 0' large.txt",
  );
}
