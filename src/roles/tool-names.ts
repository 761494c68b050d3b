/** In a role's file, every tool that builds. */
export const BUILDING = "*";
export const WRITING_TOOLS = ["edit_file", "write_file", "delete_file", "move_file"];
/** What makes an agent a member of the team, which a file that was written for another tool cannot know of. */
export const TEAM_TOOLS = [
  "board_read",
  "board_write",
  "send_message",
  "ask_user",
  "request_scope",
  "take_drafts",
  "wait_for",
];

/** The names that Claude Code and Copilot give their tools and tool sets. */
const FOREIGN: [RegExp, string[]][] = [
  [/^(read|readfile|notebookread)$/, ["read_file"]],
  [/^(glob|ls|filesearch|listdirectory)$/, ["list_files"]],
  [/^(grep|textsearch)$/, ["search"]],
  [/^(usages|lsp)$/, ["search", "find_symbol"]],
  [/^(codebase|search|searchresults)$/, ["read_file", "list_files", "search"]],
  [/^(edit|multiedit|editfiles)$/, WRITING_TOOLS],
  [/^(write|createfile|new)$/, ["write_file"]],
  [/^(bash|powershell|shell|execute|runcommands|runinterminal|runtasks|runtests|terminalcommand)$/, ["run_command"]],
  [/^(webfetch|fetch|web)$/, ["fetch_url"]],
  [/^(opensimplebrowser|browser)$/, ["view_page"]],
  [/^changes$/, ["git_diff", "git_log", "git_blame"]],
];
const TOOL_SET = /^(read|search|edit|execute|web|vscode|runcommands|runtasks|agent|browser)\/(.*)$/;

/** Whether the name limits its tool to some commands or files, as `Bash(git diff:*)` does. */
function isLimited(given: string): boolean {
  return /\((?!\s*\*{0,2}\s*\))/.test(given);
}

/** Crewboard cannot limit a tool. So a limited one is withheld, and only what it allows of git's history is given. */
export function toolsWithinLimit(given: string, known: readonly string[], foreign: boolean): string[] {
  if (!isLimited(given)) return toolsNamed(given, known, foreign);
  if (!toolsNamed(given, known, foreign).includes("run_command")) return [];
  return [...given.matchAll(/\bgit (diff|log|blame)\b/g)].map(([, command]) => `git_${command}`);
}

/** The tools that a name in a role's file stands for, of the `known` ones or of an MCP server. Maybe none. */
export function toolsNamed(given: string, known: readonly string[], foreign: boolean): string[] {
  const written = given.replace(/\(.*\)/s, "").trim();
  const [, set, member] = (foreign && TOOL_SET.exec(written.toLowerCase())) || [];
  const name = (member === "*" ? set : member) ?? written.toLowerCase();
  const own = name === BUILDING || known.includes(name) ? [name] : undefined;
  const mapped = FOREIGN.find(([pattern]) => pattern.test(name))?.[1];
  const mcp = /^mcp__(.+?)(?:__(.+))?$/.exec(written);
  if (mcp) return [`${mcp[1]}/${mcp[2] ?? "*"}`];
  if (!set && /.\/./.test(written)) return [written];
  // Copilot's `search` is a set that also finds and reads files.
  return (foreign ? (mapped ?? own) : (own ?? mapped)) ?? [];
}
