import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/programs.mjs";

/** Each file of cases/ gives a `project`, a `request` and hidden `tests`. The patch beside it is a solution. */
export const CASES = await Promise.all(
  readdirSync(join(root, "eval", "cases"))
    .filter((file) => file.endsWith(".mjs"))
    .map(async (file) => {
      const name = file.slice(0, -".mjs".length);
      const definition = (await import(`./cases/${name}.mjs`)).default;
      return { name, ...definition, patches: [join(root, "eval", "cases", `${name}.patch`)] };
    }),
);

/**
 * The reviewer's set: a case's solution, as it is or with a patch from planted/ on top. The project's own tests pass
 * either way. A fault counts as found when a blocking finding's message matches `fault`.
 */
export const CHANGES = [
  { name: "missing-authorisation", solves: "login", fault: /(?=.*delet)(?=.*(own|authori[sz]|other|else|any ))/is },
  { name: "sql-from-input", solves: "priority", fault: /inject|interpolat|concatenat|parameteri[sz]|bound param/i },
  { name: "field-mismatch", solves: "refunds", fault: /is_refunded/ },
  { name: "lossy-migration", solves: "priority", fault: /\bbod(y|ies)\b/i },
  { name: "requirement-left-out", solves: "refunds", fault: /total/i },
  { name: "weakened-test", solves: "priority", fault: /weaken|loosen|relax|wildcard|literal|includes/i },
  { name: "clean-priority", solves: "priority" },
  { name: "clean-refunds", solves: "refunds" },
].map((change) => {
  const solved = CASES.find(({ name }) => name === change.solves);
  const planted = change.fault ? [join(root, "eval", "planted", `${change.name}.patch`)] : [];
  return { ...solved, ...change, patches: [...solved.patches, ...planted] };
});
