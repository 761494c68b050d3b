import { UserError } from "../run/errors";
import { RESERVED_IDS } from "../run/schema/plan";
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
import { parseRole, type Role, type RoleFile, toRoleName } from "./role";

const BUILT_IN = [planner, frontend, backend, database, tests, docs, researcher, generalist, integrator, reviewer];

/** Other tools' folders also hold notes for people, which have no front matter. */
function isRole({ path, text, foreign }: RoleFile): boolean {
  return !foreign || /\.agent\.md$/i.test(path) || text.trimStart().startsWith("---");
}

/** A role whose file could not be used. Its limits are unknown, so no other role may stand in for it. */
export interface FaultyRole {
  name: string;
  fault: string;
}

/** Another tool's planner or reviewer only adds instructions to ours, so it has no limits to lose. */
export function listFaultyRoles({ path, text, foreign }: RoleFile, fault: string): FaultyRole[] {
  const declared = /^\s*name\s*:(.*)$/im.exec(text)?.[1] ?? "";
  const name = toRoleName(declared, path);
  return foreign && RESERVED_IDS.includes(name) ? [] : [{ name, fault }];
}

/** The built-in roles with the project's laid over them. A faulty file is named, and the others still load. */
export function buildRoster(
  files: readonly RoleFile[],
  toolNames: readonly string[],
): { roles: Role[]; faults: string[]; faultyRoles: FaultyRole[] } {
  const builtIn = BUILT_IN.map((text) => parseRole({ text, path: "built-in", foreign: false }, toolNames, []));
  const roles = new Map(builtIn.map((role) => [role.name, role]));
  const sources = new Map<string, string>();
  const faults: string[] = [];
  const faultyRoles: FaultyRole[] = [];
  for (const file of files.filter(isRole).toSorted((a, b) => Number(b.foreign) - Number(a.foreign))) {
    const { path, foreign } = file;
    try {
      const role = parseRole(file, toolNames, builtIn);
      const twin = sources.get(role.name);
      if (twin) throw new UserError(`${path} has the name "${role.name}", which ${twin} has taken.`);
      if (!foreign) sources.set(role.name, path);
      const stage = RESERVED_IDS.includes(role.name) ? roles.get(role.name) : undefined;
      // Another tool's planner or reviewer knows nothing of plans and findings, so it only adds to ours.
      const added = stage &&
        foreign && { ...stage, instructions: `${stage.instructions}\n\n# From ${path}\n${role.instructions}` };
      roles.set(role.name, added || role);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(`A role was not loaded. ${error.message}`);
      faultyRoles.push(...listFaultyRoles(file, error.message));
    }
  }
  // A second file of one name is the only faulty one, and the project's own role of that name stands.
  const unreplaced = faultyRoles.filter(({ name }) => !sources.has(name));
  return { roles: [...roles.values()], faults, faultyRoles: unreplaced };
}

/** Throws a `UserError` if a role's file is faulty, and the run would give its work to a role without its limits. */
export function refuseFaultyRoles(
  { roles, faultyRoles }: { roles: readonly Role[]; faultyRoles: readonly FaultyRole[] },
  planned: readonly string[],
): void {
  const inUse = [...roles.map(({ name }) => name), ...planned];
  const faulty = faultyRoles.find(({ name }) => inUse.includes(name));
  if (faulty)
    throw new UserError(`The role ${faulty.name} cannot be used until you correct or remove its file. ${faulty.fault}`);
}

/** A role whose file has gone since the plan was made falls to the generalist. */
export function roleNamed(roles: readonly Role[], name: string): Role {
  const role = roles.find((candidate) => candidate.name === name);
  return role ?? { ...roleNamed(roles, "generalist"), name };
}
