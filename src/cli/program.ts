import { Command } from "commander";
import { description, version } from "../../package.json";
import { hasSomeoneToAsk } from "./checking";
import { addAcpCommand } from "./commands/acp";
import { addApplyCommands } from "./commands/apply";
import { addChatCommand, CHAT } from "./commands/chat";
import { addCritiqueCommand } from "./commands/critique";
import { addDoctorCommand } from "./commands/doctor";
import { addInitCommand } from "./commands/init";
import { addLoginCommand } from "./commands/login";
import { addMemoryCommand } from "./commands/memory";
import { addPlanCommand } from "./commands/plan";
import { addReviewCommand } from "./commands/review";
import { addRunCommands } from "./commands/run";
import { addShowCommands } from "./commands/show";
import { addSteerCommands } from "./commands/steer";
import { addWorkerCommand } from "./commands/worker";
import { oneLine } from "./output";

const EXAMPLES = `
Examples:
  crewboard                         open the conversation
  crewboard run "Let users tag notes and filter by tag"
  crewboard run --continue "Now sort them by name"
  crewboard review                  then accept or reject each hunk
  crewboard run --yes --json --budget 3 --check "npm test" --file request.md
  crewboard plan "Add sign-up" -o plan.json && crewboard run --plan plan.json
  crewboard note api "Use the existing rate limiter"
  crewboard apply --branch tags

Exit codes: 0 ready, 1 failed, 2 wrong usage or settings, 3 needs attention or paused, 130 interrupted.`;

const COMMANDS = [
  addChatCommand,
  addRunCommands,
  addPlanCommand,
  addCritiqueCommand,
  addApplyCommands,
  addReviewCommand,
  addShowCommands,
  addSteerCommands,
  addMemoryCommand,
  addInitCommand,
  addLoginCommand,
  addDoctorCommand,
  addAcpCommand,
  addWorkerCommand,
];

/** At a terminal, no command means the conversation. Elsewhere it means the help. */
export function withDefaultCommand(args: string[]): string[] {
  const [first] = args;
  const namesNoCommand = first === undefined || (first.startsWith("-") && !/^(-h|--help|-V|--version)$/.test(first));
  return namesNoCommand && hasSomeoneToAsk() ? [CHAT, ...args] : args;
}

export function createProgram(): Command {
  const program = new Command("crewboard")
    .description(description)
    .version(version)
    .addHelpText("after", EXAMPLES)
    .configureOutput({
      outputError: (text, write) =>
        write(
          `crewboard: ${oneLine(text.replace(/^error: /, ""), 300).replace(/\.$/, "")}. See \`crewboard --help\`.\n`,
        ),
    })
    .exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}
