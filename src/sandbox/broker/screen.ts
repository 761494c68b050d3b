// biome-ignore-all lint/suspicious/noControlCharactersInRegex: These are a terminal's control codes.

/** A carriage return, a backspace, or a code that moves the cursor or erases. Colours are removed later. */
const CONTROL = /[\r\x08]|\x1b\[(\d*)([ABFGJK])/g;
const UNFINISHED_CODE = /\x1b(\[\d{0,8})?$/;
/** How far back the cursor can go. */
const SCREEN_CHARACTERS = 16_000;

export interface Screen {
  write(text: string): void;
  /** Scrolls off all that it shows. */
  clear(): void;
}

/** Keeps only the last version of a line that a program draws again and again, as it does a progress bar. */
export function createScreen(onScrolledOff: (text: string) => void): Screen {
  let above = "";
  let line = "";
  let below: string[] = [];
  // Text written from here replaces the whole line, since the rest of a secret would no longer be recognised.
  let isAtLineStart = false;
  let unfinishedCode = "";

  function moveDown(): void {
    above += `${line}\n`;
    line = below.shift() ?? "";
    isAtLineStart = true;
  }

  function moveUp(): void {
    const start = above.slice(0, -1).lastIndexOf("\n") + 1;
    below.unshift(line);
    line = above.slice(start, -1);
    above = above.slice(0, start);
  }

  function printInLine(text: string): void {
    if (text === "") return;
    line = isAtLineStart ? text : line + text;
    isAtLineStart = false;
  }

  function print(text: string): void {
    let rest = text;
    for (let end = rest.indexOf("\n"); end >= 0; end = rest.indexOf("\n")) {
      printInLine(rest.slice(0, end));
      moveDown();
      // With nothing left to overwrite, all whole lines are taken at once.
      const next = line === "" && below.length === 0 ? rest.lastIndexOf("\n") : end;
      if (next - end > SCREEN_CHARACTERS) {
        // Joining the two would copy all of a flood once more.
        onScrolledOff(above);
        above = "";
      }
      above += rest.slice(end + 1, next + 1);
      rest = rest.slice(next + 1);
    }
    printInLine(rest);
  }

  function obey(code: string, count: number): void {
    if (code === "A" || code === "F") for (let n = count || 1; n > 0 && above.endsWith("\n"); n--) moveUp();
    if (code === "B") for (let n = count || 1; n > 0 && below.length > 0; n--) moveDown();
    if (code === "\r" || code === "F" || (code === "G" && count <= 1)) isAtLineStart = true;
    if (code === "\b" && !isAtLineStart) line = line.slice(0, -1);
    if (code === "K" && (count > 0 || isAtLineStart)) line = "";
    if (code === "J" && count === 0) {
      below = [];
      if (isAtLineStart) line = "";
    }
  }

  function clear(): void {
    onScrolledOff(above);
    onScrolledOff([line, ...below].join("\n"));
    above = "";
    line = "";
    below = [];
  }

  return {
    clear,
    write(given) {
      const whole = unfinishedCode + given;
      unfinishedCode = UNFINISHED_CODE.exec(whole.slice(-10))?.[0] ?? "";
      const text = whole.slice(0, whole.length - unfinishedCode.length).replaceAll("\r\n", "\n");
      let printed = 0;
      for (const { 0: control, 1: count, 2: letter, index } of text.matchAll(CONTROL)) {
        print(text.slice(printed, index));
        obey(letter ?? control, Number(count ?? 0));
        printed = index + control.length;
      }
      print(text.slice(printed));
      if (line.length + below.length > SCREEN_CHARACTERS) clear();
      if (above.length > SCREEN_CHARACTERS) {
        const end = above.indexOf("\n", above.length - SCREEN_CHARACTERS) + 1;
        onScrolledOff(above.slice(0, end));
        above = above.slice(end);
      }
    },
  };
}
