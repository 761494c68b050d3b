import { type CommandNode, parse } from "unbash";

// Bash's `pipefail` alone would also fail `yes | head -1`, where the first command ends only because the second has
// stopped reading. So each command that writes to a pipe is wrapped, to clear its exit code in that one case.

/**
 * Takes the writer's exit code and a file with its stderr. 141 is death by SIGPIPE, and 120 is Python's code for output
 * that it could not flush. Node, Python and Rust ignore the signal and print an error instead. A program can meet a
 * broken pipe elsewhere too, so the last test is whether this one is really closed.
 */
const PRELUDE = `set -o pipefail; __writer_exit() { ${[
  "local code=$1 cut_off=",
  "case $code in 0) ;; 120|141) cut_off=1 ;; *) grep -qiE 'EPIPE|broken ?pipe' \"$2\" && cut_off=1 ;; esac",
  'rm -f "$2"',
  'if [ -n "$cut_off" ] && ! (echo) 2>/dev/null; then code=0; fi',
  'return "$code"',
].join("; ")}; }; `;

/** The writer's stdout passes through descriptor 19, while `tee` keeps a copy of its stderr. */
const BEFORE_WRITER = '{ __errors=$(mktemp "$TMPDIR/pipe.XXXXXX"); set +o pipefail; { set -o pipefail; ';
const AFTER_WRITER = `; } 2>&1 >&19 19>&- | tee "$__errors" >&2 19>&-; __writer_exit "\${PIPESTATUS[0]}" "$__errors"; } 19>&1`;

/** Rewrites a command so that a failure anywhere in one of its pipes fails that pipe. Its line numbers stay the same. */
export function failOnPipeErrors(command: string): string {
  const script = parse(command);
  // Bash reports the syntax error in the user's own text.
  if (script.errors?.length) return `set -o pipefail; ${command}`;
  const insertions = findWriters(script).flatMap(({ pos, end }) => [
    { at: pos, text: BEFORE_WRITER },
    { at: end, text: AFTER_WRITER },
  ]);
  let rewritten = command;
  for (const { at, text } of insertions.sort((a, b) => b.at - a.at)) {
    rewritten = rewritten.slice(0, at) + text + rewritten.slice(at);
  }
  return PRELUDE + rewritten;
}

/** Every command but the last of every pipeline, at any depth. */
function findWriters(node: unknown): CommandNode[] {
  if (typeof node !== "object" || node === null) return [];
  // The parser unescaped this part before reading it, so its positions are not the command's.
  if ("source" in node) return [];
  const nested = Object.values(node).flatMap(findWriters);
  if (!("type" in node && node.type === "Pipeline" && "commands" in node)) return nested;
  return [...(node.commands as CommandNode[]).slice(0, -1), ...nested];
}
