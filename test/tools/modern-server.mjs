// An MCP server that refuses every protocol older than that of 2026-07-28.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export function createGreeter() {
  const server = new McpServer({ name: "greeter", version: "1.0.0" });
  server.registerTool("greet", {}, () => ({ content: [{ type: "text", text: "Hello" }] }));
  return server;
}

if (process.argv[2] === "stdio") serveStdio(createGreeter, { legacy: "reject" });
