import { identifySurroundings } from "../../run/schema/plan";
import { getCheckCommands, listChecks } from "../../run/state/queries";
import type { CommandContext } from "../context";

/** Whether the user or the project's own files, and no agent, chose all that the checks run with. */
export function hasOnlyOwnCommands({ journal: { state }, config, recipe }: CommandContext, setup?: string): boolean {
  const own = [
    ...(state.settings.checks ?? []),
    ...(config.checks ?? []).map(({ command }) => command),
    ...(recipe?.checks ?? []),
  ];
  const isOwnSetup = [undefined, config.setup, recipe?.setup].includes(setup);
  const surroundings = identifySurroundings(getCheckCommands(state));
  const areOwnSurroundings = [{}, recipe ?? {}].map(identifySurroundings).includes(surroundings);
  return isOwnSetup && areOwnSurroundings && listChecks(state).every((check) => own.includes(check));
}
