import { clearScreenDown, createInterface, cursorTo, type Key, moveCursor } from "node:readline";

export interface InputOptions {
  /** Newest first. It is added to in place, so that it outlasts this input. */
  history: string[];
  complete(line: string): Promise<[matches: string[], word: string]>;
  onMessage(text: string): void;
  /** Escape, or Ctrl+C with nothing typed. */
  onInterrupt(key: "escape" | "ctrl+c"): void;
  /** Ctrl+D, or the terminal has gone. */
  onEnd(): void;
}

/** The bottom of the screen: lines that are redrawn in place, and below them what the user types. */
export interface Input {
  isEmpty(): boolean;
  show(live: readonly string[], prompt: string): void;
  /** Writes lines that stay, above the rest. */
  print(lines: readonly string[]): void;
  close(): void;
}

const HISTORY_SIZE = 200;
const ESCAPE_MS = 50;
const CONTINUATION = "  ";
/** Stands for a line break in a message that is recalled from the history, which is edited as one line. */
const LINE_BREAK = "↵";
/** Makes the terminal mark where a paste starts and ends, so that its line breaks do not send it. */
const MARK_PASTES = { on: "\u001b[?2004h", off: "\u001b[?2004l" };

export function toHistoryEntry(message: string): string {
  return message.replaceAll("\n", LINE_BREAK);
}

export function openInput(options: InputOptions): Input {
  const { stdin, stderr } = process;
  const terminal = createInterface({
    input: stdin,
    output: stderr,
    prompt: "",
    history: [...options.history],
    historySize: HISTORY_SIZE,
    escapeCodeTimeout: ESCAPE_MS,
    completer(line: string, done: (error: null, result: [string[], string]) => void) {
      // A tab in a paste is text.
      if (isPasting) done(null, [[`${line}\t`], line]);
      else
        void options.complete(line).then(
          (result) => done(null, result),
          () => done(null, [[], line]),
        );
    },
  });
  /** The lines of a message that has not been sent yet. */
  let earlierLines: string[] = [];
  let live: readonly string[] = [];
  let prompt = "";
  let readlineHistory: string[] = [];
  let isPasting = false;
  let continues = false;
  let isOpen = true;

  function draw(above: readonly string[] = live): void {
    const full = earlierLines.length > 0 ? CONTINUATION : [...above, prompt].join("\n");
    if (full === terminal.getPrompt()) return;
    terminal.setPrompt(full);
    terminal.prompt(true);
  }

  function erase(): number {
    const { rows } = terminal.getCursorPos();
    moveCursor(stderr, 0, -rows);
    cursorTo(stderr, 0);
    clearScreenDown(stderr);
    return rows;
  }

  function interrupt(): void {
    if (input.isEmpty()) {
      options.onInterrupt("ctrl+c");
      return;
    }
    earlierLines = [];
    terminal.write(null, { ctrl: true, name: "e" });
    terminal.write(null, { ctrl: true, name: "u" });
    draw();
  }

  function onKey(_: string | undefined, key: Key = {}): void {
    if (key.name === "paste-start" || key.name === "paste-end") isPasting = key.name === "paste-start";
    if (key.name === "escape") options.onInterrupt("escape");
    if (key.name !== "return" && key.name !== "enter") return;
    // The live lines must not stay on the screen with the line that is entered.
    draw([]);
    if (!key.meta) return;
    continues = true;
    terminal.write(null, { name: "return" });
  }

  function onLine(typed: string): void {
    const isEscaped = !isPasting && typed.endsWith("\\");
    earlierLines.push(isEscaped ? typed.slice(0, -1) : typed);
    const isComplete = !isEscaped && !isPasting && !continues;
    continues = false;
    const message = isComplete ? earlierLines.join("\n").replaceAll(LINE_BREAK, "\n").trim() : "";
    if (isComplete) earlierLines = [];
    if (message) for (const history of [options.history, readlineHistory]) history.unshift(toHistoryEntry(message));
    terminal.setPrompt("");
    draw();
    if (message) options.onMessage(message);
  }

  stdin.prependListener("keypress", onKey);
  terminal.on("line", onLine);
  // Readline would keep each line of a message apart.
  terminal.on("history", (history) => {
    readlineHistory = history;
    history.splice(0, history.length, ...options.history);
  });
  terminal.on("SIGINT", interrupt);
  terminal.on("close", () => {
    stdin.off("keypress", onKey);
    stderr.write(MARK_PASTES.off);
    const wasOpen = isOpen;
    isOpen = false;
    if (wasOpen) options.onEnd();
  });
  stderr.write(MARK_PASTES.on);

  const input: Input = {
    isEmpty: () => earlierLines.length === 0 && terminal.line === "",
    show(lines, text) {
      live = lines;
      prompt = text;
      if (isOpen) draw();
    },
    print(lines) {
      if (lines.length === 0) return;
      const rows = isOpen ? erase() : 0;
      // Readline goes up by the rows of its last prompt before it draws again.
      stderr.write(`${lines.join("\n")}\n${"\n".repeat(rows)}`);
      if (isOpen) terminal.prompt(true);
    },
    close() {
      if (!isOpen) return;
      isOpen = false;
      erase();
      terminal.close();
    },
  };
  return input;
}
