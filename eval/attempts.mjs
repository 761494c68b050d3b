// The results folder. Each attempt has a folder of its own in it, so that several evaluations can share one.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** `mode` is `team`, `solo` or `review`. */
export function openAttempt(out, { mode, name, repeat }) {
  const folder = join(out, `${mode}.${name}.${repeat}`);
  const path = (file) => join(folder, file);
  const read = (file) => (existsSync(path(file)) ? readFileSync(path(file), "utf8") : undefined);
  return {
    mode,
    name,
    repeat,
    path,
    read,
    write(file, content) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(path(file), content);
    },
    record: (event) => appendFileSync(path("events.jsonl"), `${JSON.stringify(event)}\n`),
    /** What follows the last newline is still being written. */
    events: () =>
      (read("events.jsonl") ?? "")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    result: () => JSON.parse(read("result.json") ?? "null"),
    forget: () => rmSync(folder, { recursive: true, force: true }),
  };
}

export function attemptsIn(out) {
  return (existsSync(out) ? readdirSync(out).sort() : []).flatMap((folder) => {
    const [, mode, name, repeat] = /^(team|solo|review)\.(.+)\.(\d+)$/.exec(folder) ?? [];
    return mode ? openAttempt(out, { mode, name, repeat: Number(repeat) }) : [];
  });
}
