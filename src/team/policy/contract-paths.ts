import { Refusal } from "../../run/errors";
import type { Plan } from "../../run/schema/plan";
import { confine } from "../../workspace/guard/confine";
import { isSecret } from "../../workspace/guard/secrets";
import type { Files } from "../../workspace/workspace";
import type { CommandContext } from "../context";
import { protection } from "./write-scope";

/** The faults of a plan that show only beside the project's files. */
export async function contractPathFaults(
  { contracts }: Plan,
  files: Files,
  { workspace, config }: Pick<CommandContext, "workspace" | "config">,
): Promise<string[]> {
  const paths = contracts.flatMap(({ path }) => path ?? []);
  const existing = paths.length > 0 ? (await files.list({})).map((path) => path.toLowerCase()) : [];
  const within = (path: string, other: string): boolean => `${path}/`.startsWith(`${other}/`);
  return paths.flatMap((path) => {
    const lower = path.toLowerCase();
    if (path.startsWith("./")) return [`Write the contract's path ${path} without "./".`];
    if (protection({ board: [] }, config, path)) return [`A contract cannot have the protected path ${path}.`];
    const taken = [...existing, ...paths.filter((other) => other !== path).map((other) => other.toLowerCase())].find(
      (other) => within(lower, other) || within(other, lower),
    );
    if (taken)
      return [
        `A contract's path must be a new file, and ${path} meets ${taken}. Leave the path out, and let that file's owner implement the contract.`,
      ];
    try {
      confine({ root: workspace.folder, isSecret }, path);
      return [];
    } catch (error) {
      if (error instanceof Refusal) return [`A contract cannot have the path ${path}. ${error.message}`];
      throw error;
    }
  });
}
