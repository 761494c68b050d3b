import type * as vscode from "vscode";
import { ConversationList } from "./conversation-list";
import { Conversations } from "./conversations";
import { MessageDrafts } from "./message-drafts";
import { PlanDrafts } from "./plan-drafts";
import { Projects } from "./projects";
import { Session } from "./session";

/** What the commands and the views of one window share. */
export interface WindowState {
  projects: Projects;
  conversations: Conversations;
  list: ConversationList;
  messageDrafts: MessageDrafts;
  planDrafts: PlanDrafts;
  session: Session;
}

export function createWindowState(context: vscode.ExtensionContext): WindowState {
  const projects = new Projects(context);
  const conversations = new Conversations(projects, context.workspaceState);
  const list = new ConversationList(conversations, projects);
  const messageDrafts = new MessageDrafts(context.workspaceState);
  const planDrafts = new PlanDrafts(conversations, context.workspaceState);
  const session = new Session(conversations);
  context.subscriptions.push(conversations, list, planDrafts, session);
  return { projects, conversations, list, messageDrafts, planDrafts, session };
}
