import { UserError } from "../run/errors";
import { RESERVED_IDS } from "../run/plan";
import backend from "./builtin/backend.md";
import database from "./builtin/database.md";
import docs from "./builtin/docs.md";
import frontend from "./builtin/frontend.md";
import generalist from "./builtin/generalist.md";
import integrator from "./builtin/integrator.md";
import planner from "./builtin/planner.md";
import researcher from "./builtin/researcher.md";
import reviewer from "./builtin/reviewer.md";
import tests from "./builtin/tests.md";
import { parseRole, type Role } from "./role";

const BUILT_IN = [planner, frontend, backend, database, tests, docs, researcher, generalist, integrator, reviewer];

export interface RoleFile {
  path: string;
  text: string;
  foreign: boolean;
}

/** The built-in roles with the project's laid over them. A faulty file is named, and the others still load. */
export function rosterOf(files: readonly RoleFile[]): { roles: Role[]; faults: string[] } {
  const roles = new Map(
    BUILT_IN.map((text) => parseRole(text, "built-in", { foreign: false })).map((role) => [role.name, role]),
  );
  const faults: string[] = [];
  for (const { path, text, foreign } of files.toSorted((a, b) => Number(b.foreign) - Number(a.foreign))) {
    try {
      const role = parseRole(text, path, { foreign });
      const stage = RESERVED_IDS.includes(role.name) ? roles.get(role.name) : undefined;
      // Another tool's planner or reviewer knows nothing of plans and findings, so it only adds to ours.
      const added = stage &&
        foreign && { ...stage, instructions: `${stage.instructions}\n\n# From ${path}\n${role.instructions}` };
      roles.set(role.name, added || role);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(`A role was not loaded. ${error.message}`);
    }
  }
  return { roles: [...roles.values()], faults };
}

/** A role whose file has gone since the plan was made falls to the generalist. */
export function roleNamed(roles: readonly Role[], name: string): Role {
  const role = roles.find((candidate) => candidate.name === name);
  return role ?? { ...roleNamed(roles, "generalist"), name };
}
