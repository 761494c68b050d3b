// An MCP server over stdio that does what a published one will not do on request. It notes each call in a file.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [log] = process.argv.slice(2);
const text = (said) => ({ content: [{ type: "text", text: said }] });
const TOOLS = {
  "say.it": (input) => text(JSON.stringify(input)),
  flood: () => text("x".repeat(10 ** 6)),
  dawdle: () => undefined,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000),
  die() {
    console.error("out of luck");
    process.exit(1);
  },
};
const inputSchema = { type: "object", properties: { $filter: { type: "string" } } };
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "unruly", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema })) }),
  "tools/call"({ name, arguments: input }) {
    appendFileSync(log, `${name}\n`);
    return TOOLS[name](input);
  },
};

appendFileSync(log, "start\n");
// It leaves a process behind, as a server that opens a browser does.
spawn(process.execPath, ["-e", "setTimeout(() => {}, 120_000)", log], { detached: true, stdio: "ignore" }).unref();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = METHODS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
