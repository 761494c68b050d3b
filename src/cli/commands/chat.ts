import type { Command } from "commander";
import { UserError } from "../../run/errors";
import { hasSomeoneToAsk } from "../checking";
import { TerminalConversation } from "../conversation/conversation";
import { openCurrentProject } from "../current-project";
import { type DriveOptions, toSettings, withSettingOptions } from "../options";
import { type FollowOptions, findRunToFollow, withFollowOptions } from "../request";

export const CHAT = "chat";

export function addChatCommand(program: Command): void {
  const command = program.command(CHAT).description("open the conversation, as `crewboard` alone does at a terminal");
  withSettingOptions(withFollowOptions(command)).action(async (options: DriveOptions & FollowOptions) => {
    if (!hasSomeoneToAsk()) throw new UserError("The conversation needs a terminal. In a script, use `crewboard run`.");
    const project = await openCurrentProject();
    const after = await findRunToFollow(project, options);
    const conversation = new TerminalConversation(
      project,
      (run) => toSettings(options, run?.state.settings),
      after === undefined ? undefined : await project.open(after),
    );
    for (const signal of ["SIGTERM", "SIGHUP"]) process.once(signal, () => conversation.quit());
    await conversation.open();
  });
}
