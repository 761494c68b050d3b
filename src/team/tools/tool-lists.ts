import type { Tool } from "../../agent/tool";
import { boardRead } from "../../board/board-read";
import { boardWrite } from "../../board/board-write";
import { sendMessage } from "../../board/send-message";
import { isGranted, type Role } from "../../roles/role";
import { askUserTool } from "../../tools/ask-user";
import { deleteFile } from "../../tools/delete-file";
import { editFile } from "../../tools/edit-file";
import { fetchUrl } from "../../tools/fetch-url";
import { gitBlame } from "../../tools/git-blame";
import { gitDiff } from "../../tools/git-diff";
import { gitLog } from "../../tools/git-log";
import { listFiles } from "../../tools/list-files";
import { moveFile } from "../../tools/move-file";
import { readFile } from "../../tools/read-file";
import { remember } from "../../tools/remember";
import { runCommand } from "../../tools/run-command";
import { search } from "../../tools/search";
import { viewPage } from "../../tools/view-page";
import { writeFile } from "../../tools/write-file";
import type { Worker } from "../agents/worker";
import { finish } from "./finish";
import { proposeTask } from "./propose-task";
import { requestScope } from "./request-scope";
import { submitAnswer } from "./submit-answer";
import { type Planner, submitPlan } from "./submit-plan";
import { type Reviewer, submitReview } from "./submit-review";
import { waitFor } from "./wait-for";

// What each kind of agent could have. The last of a list ends its work; its role's file picks among the rest.

const READING = [readFile, listFiles, search, gitDiff, gitLog, gitBlame, fetchUrl, boardRead, askUserTool];
const RUNNING = [runCommand, viewPage, remember];

export const PLANNER_TOOLS: Tool<Planner>[] = [...READING, submitAnswer, submitPlan];
export const REVIEWER_TOOLS: Tool<Reviewer>[] = [...READING, ...RUNNING, submitReview];
export const WORKER_TOOLS: Tool<Worker>[] = [
  ...READING,
  ...RUNNING,
  editFile,
  writeFile,
  deleteFile,
  moveFile,
  boardWrite,
  sendMessage,
  requestScope,
  waitFor,
  proposeTask,
  finish,
];

export const TOOL_NAMES = [...PLANNER_TOOLS, ...REVIEWER_TOOLS, ...WORKER_TOOLS].map(({ name }) => name);

/** Every role that builds has the same list, and so the same prefix in the prompt cache. It holds nothing idle. */
export function selectTools<Context>(
  role: Role,
  offered: readonly Tool<Context>[],
  hasHosts: boolean,
): Tool<Context>[] {
  const onlyByName = [gitLog, gitBlame, ...(hasHosts ? [] : [fetchUrl])].map(({ name }) => name);
  return offered.filter(
    (tool) => tool === offered.at(-1) || isGranted(role, tool.name, !onlyByName.includes(tool.name)),
  );
}
