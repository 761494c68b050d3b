import type { Project } from "../../engine/api";
import { UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { PLANNER } from "../../run/schema/agents";
import type { Image } from "../../run/schema/conversation";
import type { SettingsInput } from "../../run/schema/settings";
import { hasEnded } from "../../run/views/phase";
import { withAttachments } from "./attachments";
import type { Conversations } from "./conversations";
import type { Turn } from "./turn";

export interface UserMessage {
  text: string;
  images?: Image[];
  /** Attach the editor's. */
  selection?: boolean;
  /** The settings of each attempt, if there are to be several. */
  attempts?: SettingsInput[];
}

export function refuseIfReplay(turn: Turn): void {
  if (turn.isReplay)
    throw new UserError("This is a replay, and its recording cannot answer you. Start a conversation of your own.");
}

export async function startConversation(
  conversations: Conversations,
  project: Project,
  { text, images, selection, attempts }: UserMessage,
): Promise<void> {
  const request = await withAttachments(text, { selection, folder: project.folder });
  await conversations.start(project, { request, images }, attempts);
}

/** The message joins the turn if that is still going on, and else starts the next one. */
export async function sendToPlanner(conversations: Conversations, turn: Turn, message: UserMessage): Promise<void> {
  const { text, images = [], selection, attempts } = message;
  const { folder } = turn.project;
  refuseIfReplay(turn);
  if (hasEnded(turn.state)) {
    const request = await withAttachments(text, { selection, folder });
    return conversations.followUp(turn, { request, images }, attempts);
  }
  const room = LIMITS.messageCharacters;
  if (attempts) throw new UserError("Several attempts can only start a turn. Send it when this turn has ended.");
  if (images.length > 0)
    throw new UserError("An image can only start a turn. Remove it, or send it when this turn has ended.");
  if (text.length > room)
    throw new UserError(
      `While a turn goes on, a message has at most ${room} characters. Shorten it, or send it later.`,
    );
  await turn.steer({ type: "note", to: PLANNER, text: await withAttachments(text, { selection, folder, room }) });
}
