import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parse } from "jsonc-parser";

/** What the user has decided in one project for good. It is kept outside the project, which cannot add to it. */
export interface Consents {
  has(grant: string): boolean;
  /** What follows this word in the grants that start with it. */
  list(kind: "host" | "path"): string[];
  add(grant: string): void;
}

/** One grant a line, as a JSON string. Deleting a line takes the grant back. */
export function openConsents(file: string): Consents {
  const readText = (): string => (existsSync(file) ? readFileSync(file, "utf8") : "");

  /** A line that a crash has cut short grants nothing. */
  function readGrants(): string[] {
    const lines = readText()
      .split("\n")
      .map((line) => line.trim());
    return lines.flatMap((line) => {
      const grant: unknown = parse(line);
      return typeof grant === "string" && JSON.stringify(grant) === line ? grant : [];
    });
  }

  return {
    has: (grant) => readGrants().includes(grant),
    list: (kind) => readGrants().flatMap((grant) => (grant.startsWith(`${kind} `) ? grant.slice(kind.length + 1) : [])),
    add(grant) {
      if (readGrants().includes(grant)) return;
      const endOfLastLine = /[^\n]$/.test(readText()) ? "\n" : "";
      appendFileSync(file, `${endOfLastLine}${JSON.stringify(grant)}\n`);
    },
  };
}
