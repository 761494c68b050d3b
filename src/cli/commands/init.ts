import type { Command } from "commander";
import { CONFIG_FILE } from "../../run/schema/config";
import { openCurrentProject } from "../current-project";
import { out } from "../output";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description(`write the project's setup, checks and services to ${CONFIG_FILE}`)
    .action(async () => {
      const keys = await (await openCurrentProject()).init();
      if (keys.length > 0) out.say(`Wrote ${keys.join(", ")} to ${CONFIG_FILE}.`);
      else out.say(`Crewboard found nothing to add to ${CONFIG_FILE}.`);
    });
}
