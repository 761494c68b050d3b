import { appendFileSync, existsSync, readFileSync } from "node:fs";

/** What the user has allowed in one project for good. It is kept outside the project, which cannot add to it. */
export interface Consents {
  has(grant: string): boolean;
  add(grant: string): void;
}

/** One grant a line, as a JSON string. Deleting a line takes the grant back. */
export function openConsents(file: string): Consents {
  return {
    has: (grant) => existsSync(file) && readFileSync(file, "utf8").split(/\r?\n/).includes(JSON.stringify(grant)),
    add: (grant) => appendFileSync(file, `${JSON.stringify(grant)}\n`),
  };
}
