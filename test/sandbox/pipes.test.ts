import { getPriority } from "node:os";
import { expect, test } from "vitest";
import { copyAssets, machine, ON_LINUX } from "./support";

const assets = copyAssets();
const NODE_FLOOD = `node -e 'setInterval(() => process.stdout.write("a\\n"), 1)'`;
const NODE_MANY = `node -e 'for (let n = 0; n < 3e4; n++) console.log(String(n))'`;
const PYTHON_FLOOD = "/usr/bin/env python3 -c 'while True: print(1)'";

test("in a check, a failure anywhere in a pipe fails it, but a reader that stops early does not", async () => {
  const { run } = machine("confined", assets);
  const cases = [
    ["node missing.js 2>&1 | tail -1", 1],
    ["echo a | (exit 3) | cat", 3],
    ["false |& cat && echo never", 1, ""],
    ['echo "é😀"; x="$(false | cat)"', 1],
    ["x=`false | cat`", 1],
    ["f() { false | cat; }; f", 1],
    ["{ false | cat; } | cat", 1],
    ["set -e; { false; echo never; } | cat; echo never", 1, ""],
    ["(echo 'write EPIPE' >&2; exit 1) | tail", 1],
    ["(exit 141) | tail", 141],
    ["(sleep 0.2; exit 4) | true", 4],
    ["yes | head -1 | false", 1],
    ["false | cat || echo handled", 0, "handled\n"],
    ["! echo a | grep b", 0, ""],
    ["yes | head -1 && echo next", 0, "y\nnext\n"],
    ["set -euo pipefail; yes | cat | grep -q y; echo next", 0, "next\n"],
    [`${NODE_FLOOD} | head -1`, 0],
    [`${PYTHON_FLOOD} | head -1`, 0],
    ["cat <<END | tr a b # why\na | a\nEND\necho 'x | y'", 0, "b | b\nx | y\n"],
    ["for n in 1 2; do echo $n; done |\n tail -1", 0, "2\n"],
    ["(echo said >&2) | cat; ls $TMPDIR", 0, "said\nhome\n"],
    ["echo a | (", 2],
    [`${NODE_MANY} 2>&1 | head -1`, 0, "0\n"],
    [`${NODE_MANY} |& head -1`, 0, "0\n"],
    ["(seq 100000; exit 5) 2>&1 | head -1", 5, "1\n"],
    ["set -e; yes 2>&1 | head -1", 0, "y\n"],
    ["bash -c 'false | tail'", 1],
    ['sh -ec "false | tail" | cat', 1],
    ["sh -c 'yes | head -1; echo \"$0\"' name", 0, "y\nname\n"],
  ];
  // The bash that comes with macOS has no `|&`.
  const possible = cases.filter(([command]) => ON_LINUX || !command.includes("|&"));
  for (const [command, exit, output = expect.any(String)] of possible) {
    expect.soft(await run(command, { strictPipes: true }), command).toMatchObject({ exit, output });
  }
  expect(await run("false | cat")).toMatchObject({ exit: 0 });
});

test("in a check, a package's script fails if it only shows a failure's output, and other scripts work as they did", async () => {
  const { run } = machine("confined", assets);
  const scripts = {
    shown: "(exit 3) 2>&1 | tail -5",
    others: "npm run a && npm run b",
    a: "yes | head -1",
    b: "echo a | grep b | cat",
  };
  await run(`echo '${JSON.stringify({ scripts })}' > package.json`);
  expect(await run("npm run shown", { strictPipes: true })).toMatchObject({ exit: 3 });
  expect(await run("npm run others", { strictPipes: true })).toMatchObject({ exit: 0 });
});

test("a command runs at a lower priority than Crewboard", async () => {
  const { output } = await machine("confined", assets).run("node -p 'os.getPriority()'");
  expect(Number(output)).toBe(Math.min(getPriority() + 5, 19));
});
