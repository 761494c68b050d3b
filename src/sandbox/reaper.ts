// A program that outlives the engine just long enough to end an MCP server. Its arguments are the server's process id
// and its marker. Its stdin closes when the engine ends, however that happens.
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcessTree } from "./process-table";
import { endMarkedProcesses, kill } from "./processes";

/** The server's stdin has closed too, so it may be ending by itself. */
const GRACE_MS = 500;

const [pid, mark = ""] = process.argv.slice(2);
// The engine writes once the server has exited, since its process id may then go to another program.
const hasExited = (await text(process.stdin)) !== "";
const tree = hasExited ? [] : await listProcessTree(Number(pid));
await sleep(GRACE_MS);
for (const entry of tree) kill(entry.pid);
await endMarkedProcesses(mark);
