import { type CommandNode, parse, type SyntaxNode } from "unbash";
import { quote } from "../shell";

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

/**
 * Stands between a reader and a writer whose stderr goes into the pipe too, where its report of a closed pipe would be
 * lost. Once the reader has gone, it discards the rest, so that the writer ends with its own exit code. It gives up
 * after 64 MB or 10 seconds, since a writer may be endless.
 */
const RELAY = `__relay() { ${[
  "cat 2>/dev/null && return",
  "head -c 67108864 <&0 >/dev/null 2>&1 & local drain=$! n",
  "for n in {1..100}; do kill -0 $drain 2>/dev/null || return 0; sleep 0.1; done",
  "kill $drain 2>/dev/null || true",
].join("; ")}; }; `;

/** Bash as it behaves when it is `sh`. */
export const BASH_AS_SH = "bash --posix -O xpg_echo";

/** The writer's stdout passes through descriptor 19, while `tee` keeps a copy of its stderr. */
const BEFORE_WRITER = '{ __errors=$(mktemp "$TMPDIR/pipe.XXXXXX"); set +o pipefail; { set -o pipefail; ';
const AFTER_WRITER = `; } 2>&1 >&19 19>&- | tee "$__errors" >&2 19>&-; __writer_exit "\${PIPESTATUS[0]}" "$__errors"; } 19>&1`;

const LITERAL = /^('[^']*'|"([^"$`\\]|\\.)*")$/s;

interface Replacement {
  pos: number;
  end: number;
  text: string;
}

/** Rewrites a command so that a failure anywhere in one of its pipes fails that pipe. Its line numbers stay the same. */
export function failOnPipeErrors(command: string): string {
  const script = parse(command);
  // Bash reports the syntax error in the user's own text.
  if (script.errors?.length) return `set -o pipefail; ${command}`;
  const nodes = listNodes(script);
  const writers = nodes.flatMap((node) => (node.type === "Pipeline" ? node.commands.slice(0, -1) : []));
  const replacements = [...nodes.flatMap(rewriteInlineScript), ...writers.flatMap((node) => wrapWriter(command, node))];
  let rewritten = command;
  // From the end, and a word before what is put in front of it.
  for (const { pos, end, text } of replacements.sort((a, b) => b.pos - a.pos || b.end - a.end)) {
    rewritten = rewritten.slice(0, pos) + text + rewritten.slice(end);
  }
  return PRELUDE + RELAY + rewritten;
}

function wrapWriter(command: string, { pos, end }: CommandNode): Replacement[] {
  let relay = "";
  if (/^\s*\|&/.test(command.slice(end))) relay = " |& __relay";
  else if (command.slice(pos, end).includes("2>&1")) relay = " | __relay";
  return [
    { pos, end: pos, text: BEFORE_WRITER },
    { pos: end, end, text: AFTER_WRITER + relay },
  ];
}

/** The script of `bash -c` or `sh -c` is part of the command, unless the outer shell has yet to expand it. */
function rewriteInlineScript(node: SyntaxNode): Replacement[] {
  if (node.type !== "Command" || !node.name) return [];
  const { name, args } = node;
  const shell = /^(?:(?:\/usr)?\/bin\/)?(bash|sh)$/.exec(name.text)?.[1];
  const flag = args.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text));
  const script = args[flag + 1];
  if (!shell || flag < 0 || script?.type !== "Word") return [];
  if (!LITERAL.test(script.text) || !script.value.includes("|")) return [];
  const replacements = [{ pos: script.pos, end: script.end, text: quote(failOnPipeErrors(script.value)) }];
  if (shell === "sh") replacements.push({ pos: name.pos, end: name.end, text: BASH_AS_SH });
  return replacements;
}

/** Every node of the syntax tree, at any depth. */
function listNodes(node: unknown): SyntaxNode[] {
  if (typeof node !== "object" || node === null) return [];
  // The parser unescaped this part before reading it, so its positions are not the command's.
  if ("source" in node) return [];
  const nested = Object.values(node).flatMap(listNodes);
  return "type" in node ? [node as SyntaxNode, ...nested] : nested;
}
