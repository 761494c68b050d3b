import type { Tool } from "../../agent/tool";
import { boardRead } from "../../board/board-read";
import { boardWrite } from "../../board/board-write";
import { sendMessage } from "../../board/send-message";
import { isGranted, type Role } from "../../roles/role";
import { askUserTool } from "../../tools/ask-user";
import { deleteFile } from "../../tools/delete-file";
import { editFile } from "../../tools/edit-file";
import { fetchUrl } from "../../tools/fetch-url";
import { findSymbol } from "../../tools/find-symbol";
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
import type { Planner } from "../agents/planner";
import type { Worker } from "../agents/worker";
import { addProbes } from "./add-probes";
import { changePlan } from "./change-plan";
import { finish, finishOwnChange } from "./finish";
import { giveUp, giveUpAsPlanner } from "./give-up";
import { proposeTask } from "./propose-task";
import { requestScope } from "./request-scope";
import { runProbes } from "./run-probes";
import { submitAnswer } from "./submit-answer";
import { submitPlan } from "./submit-plan";
import { type Reviewer, submitReview } from "./submit-review";
import { takeDrafts, waitFor } from "./wait-for";

/** What one kind of agent could have. */
export interface ToolSet<Context> {
  /** Its role's file picks among these. */
  optional: Tool<Context>[];
  /** These end its work, so it has them whatever its role says. */
  closing: Tool<Context>[];
}

const READING = [readFile, listFiles, search, gitDiff, gitLog, gitBlame, fetchUrl, boardRead, askUserTool];
const RUNNING = [runCommand, viewPage, findSymbol];
const WRITING = [editFile, writeFile, deleteFile, moveFile];

/** A worker's tool for the planner, whose copy is made when such a tool is first called. */
function inPlannersCopy(tool: Tool<Worker>): Tool<Planner> {
  async function changed({ worker }: Planner): Promise<string[]> {
    return worker && tool.changed ? tool.changed(worker) : [];
  }
  return {
    ...tool,
    async run(input, planner, call) {
      const worker = await planner.openCopy(call);
      return tool.run(input, worker, call);
    },
    changed: tool.changed && changed,
  };
}

export const PLANNER_TOOLS: ToolSet<Planner> = {
  optional: [
    ...READING,
    ...[...RUNNING, ...WRITING, runProbes].map(inPlannersCopy),
    addProbes,
    remember,
    boardWrite,
    sendMessage,
    changePlan,
  ],
  closing: [submitAnswer, finishOwnChange, submitPlan, giveUpAsPlanner],
};

/** The workers' tools that the planner has no use for. */
export const TASK_TOOLS = [requestScope, takeDrafts, waitFor, proposeTask];

export const WORKER_TOOLS: ToolSet<Worker> = {
  optional: [
    ...READING,
    ...RUNNING,
    addProbes,
    runProbes,
    remember,
    ...WRITING,
    boardWrite,
    sendMessage,
    ...TASK_TOOLS,
  ],
  closing: [finish, giveUp],
};

export const REVIEWER_TOOLS: ToolSet<Reviewer> = {
  optional: [...READING, ...RUNNING, remember],
  closing: [submitReview],
};

export const TOOL_NAMES = [PLANNER_TOOLS, WORKER_TOOLS, REVIEWER_TOOLS].flatMap(({ optional, closing }) =>
  [...optional, ...closing].map(({ name }) => name),
);

/** Every role that builds has the same list, and so the same prefix in the prompt cache. It holds nothing idle. */
export function selectTools<Context>(
  role: Role,
  { optional, closing }: ToolSet<Context>,
  { hasHosts, hasLanguageServer }: { hasHosts: boolean; hasLanguageServer: boolean },
): Tool<Context>[] {
  const onlyByName = [gitLog, gitBlame, ...(hasHosts ? [] : [fetchUrl])].map(({ name }) => name);
  const usable = optional.filter(({ name }) => hasLanguageServer || name !== findSymbol.name);
  const granted = usable.filter(({ name }) => isGranted(role, name, !onlyByName.includes(name)));
  return [...granted, ...closing];
}
