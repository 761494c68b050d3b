import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../disk/whole-file";

/** What the user gave when they signed in to one MCP server. */
interface Login<OAuth = object> {
  /** By the id of each `${input:…}`. */
  inputs?: Record<string, string>;
  oauth?: OAuth;
}

export interface LoginFile {
  read<OAuth>(): Login<OAuth>;
  save<OAuth>(login: Login<OAuth>): Promise<void>;
}

/** A login belongs to the exact definition that it was given for, so a changed address or command never gets it. */
export function openLoginFile(dir: string, definition: object): LoginFile {
  const file = join(dir, "logins", `${createHash("sha256").update(JSON.stringify(definition)).digest("hex")}.json`);
  return {
    read: () => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}),
    save: (login) => writeWhole(file, JSON.stringify(login), { mode: 0o600 }),
  };
}
