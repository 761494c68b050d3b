import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "../shell";
import { BASH_AS_SH } from "./pipes";

/**
 * The shell of a package's scripts, which is called as `shell -c SCRIPT`. They were written for a shell that ignores a
 * failure before a pipe, so it counts only where it cannot be meant: each pipe ends in a program that reads all its
 * input just to show it, and nothing in the script answers "no match" or "differs" with its exit code.
 */
const SCRIPT_SHELL = String.raw`#!/usr/bin/env bash
shown='^([^|]|\|\||\| *(tail|tee|cat)( |$))*$'
answers='(^|[^[:alnum:]_.-])([ef]?grep|rg|diff|cmp)( |$)'
if [[ $PWD != */node_modules/* && $2 == *\|* && $2 =~ $shown && ! $2 =~ $answers ]]; then
  [[ $2 =~ (^|[^|])\|[^|] ]] && exec ${BASH_AS_SH} -o pipefail "$@"
fi
exec sh "$@"
`;

/** Gives the lines of shell after which a failure before `| tail` fails a script in `package.json` too. */
export async function prepareStrictPackageScripts(folder: string): Promise<string[]> {
  // There, npm's scripts are written for cmd.
  if (process.platform === "win32") return [];
  const shell = join(folder, "script-shell");
  await writeFile(shell, SCRIPT_SHELL, { mode: 0o700 });
  // The project's own choice of a shell stands.
  const isChosen = "grep -qsiE 'script-?shell' .npmrc .yarnrc pnpm-workspace.yaml";
  return [`${isChosen} || export npm_config_script_shell=\${npm_config_script_shell:-${quote(shell)}}`];
}
