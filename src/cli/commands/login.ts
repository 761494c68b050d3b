import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import type { Command } from "commander";
import { openCurrentProject } from "../current-project";
import { err, out, plain } from "../output";

const SIGN_IN_MS = 10 * 60_000;

export function addLoginCommand(program: Command): void {
  program
    .command("login")
    .description("sign in to an MCP server, or give it the inputs that it names")
    .argument("<server>", "the server's name")
    .action(async (server: string) => {
      const project = await openCurrentProject();
      // What is typed is not shown, since it is most often a token.
      const output = new Writable({ write: (_chunk, _encoding, done) => done() });
      const terminal = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY });
      terminal.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
      const lines = terminal[Symbol.asyncIterator]();
      const signingIn = project.signIn(server, {
        async askForInput(id, definition) {
          err.say(plain(`${definition}\nType the value of ${id}:`));
          return (await lines.next()).value;
        },
        open: (url) => err.say(plain(`Open this page to sign in:\n${url}`)),
        signal: AbortSignal.timeout(SIGN_IN_MS),
      });
      const wasNeeded = await signingIn.finally(() => terminal.close());
      out.say(plain(wasNeeded ? `Signed in to ${server}.` : `${server} needs no sign-in.`));
    });
}
