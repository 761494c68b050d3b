const READING = ["read_file", "list_files", "search"];
const HISTORY = ["git_log", "git_blame"];
export const WRITING_TOOLS = ["edit_file", "write_file", "delete_file", "move_file"];
/** What makes an agent a member of the team, whatever else its file grants. */
export const TEAM_TOOLS = [
  "board_read",
  "board_write",
  "send_message",
  "ask_user",
  "request_scope",
  "wait_for",
  "finish",
];
/** One list for every role that builds, so that their conversations share a prefix in the prompt cache. */
export const BUILDING_TOOLS = [
  ...[...READING, ...WRITING_TOOLS, "run_command", "view_page", "fetch_url"],
  ...[...TEAM_TOOLS, "propose_task", "remember"],
];
export const TOOL_NAMES = [...BUILDING_TOOLS, ...HISTORY, "submit_plan", "submit_answer", "submit_review"];

/** The names that Claude Code and Copilot give their tools and tool sets. */
const FOREIGN: [RegExp, string[]][] = [
  [/^\*$/, BUILDING_TOOLS],
  [/^(read|readfile|notebookread)$/, ["read_file"]],
  [/^(glob|ls|filesearch|listdirectory)$/, ["list_files"]],
  [/^(grep|textsearch|usages)$/, ["search"]],
  [/^codebase$/, READING],
  [/^(edit|multiedit|editfiles|notebookedit)$/, WRITING_TOOLS],
  [/^(write|createfile|new)$/, ["write_file"]],
  [/^(bash|shell|execute|runcommands|runinterminal|runtasks|runtests)$/, ["run_command"]],
  [/^(webfetch|fetch|web)$/, ["fetch_url"]],
  [/^(opensimplebrowser|browser)$/, ["view_page"]],
  [/^changes$/, HISTORY],
];
const TOOL_SET = /^(read|search|edit|execute|web|vscode|runcommands)\//;

/** The tools that a name in a role's file stands for. None, if Crewboard has no such tool. */
export function ownToolNames(given: string): string[] {
  const written = given.trim().replace(/\(.*\)$/, "");
  const name = written.toLowerCase().replace(TOOL_SET, "");
  // Copilot's `search` is a set that also finds and reads files.
  if (TOOL_NAMES.includes(name)) return name === "search" ? ["search", "list_files"] : [name];
  const mcp = /^mcp__(.+?)(?:__(.+))?$/.exec(written);
  if (mcp) return [`${mcp[1]}/${mcp[2] ?? "*"}`];
  return name.includes("/") ? [written] : (FOREIGN.find(([pattern]) => pattern.test(name))?.[1] ?? []);
}
