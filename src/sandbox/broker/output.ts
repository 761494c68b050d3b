import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { createScreen } from "./screen";

const KEPT_AT_EACH_END = 24_000;
const LIVE_CHARACTERS = 4_000;
const LIVE_EVERY_MS = 100;

export interface Output {
  add(bytes: Buffer): void;
  /** What was printed since the last call. */
  take(): string;
}

/** Reports every byte at once, as base64, and keeps none. */
export function forwardOutput(report: (data: string) => void): Output {
  return { add: (bytes) => report(bytes.toString("base64")), take: () => "" };
}

/** Keeps the two ends of what a terminal would show, and reports the newest output a few times a second. */
export function collectOutput(report: (text: string) => void, keptAtEachEnd = KEPT_AT_EACH_END): Output {
  const decoder = new StringDecoder("utf8");
  const screen = createScreen(keep);
  let head = "";
  let tail = "";
  let total = 0;
  let unreported = "";
  let timer: NodeJS.Timeout | undefined;

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    if (unreported) report(toPlainText(unreported));
    unreported = "";
  }

  function keep(text: string): void {
    const room = keptAtEachEnd - head.length;
    head += text.slice(0, room);
    tail = (tail + text.slice(room).slice(-keptAtEachEnd)).slice(-keptAtEachEnd);
    total += text.length;
  }

  return {
    add(bytes) {
      const text = decoder.write(bytes);
      screen.write(text);
      unreported = (unreported + text.slice(-LIVE_CHARACTERS)).slice(-LIVE_CHARACTERS);
      timer ??= setTimeout(flush, LIVE_EVERY_MS);
    },
    take() {
      screen.clear();
      flush();
      if (total > head.length + tail.length) {
        // Half a secret would not be recognised, so no word is cut in two.
        head = head.replace(/\S{1,200}$/, "");
        tail = tail.replace(/^\S{1,200}/, "");
      }
      const dropped = total - head.length - tail.length;
      const gap = `\n[${dropped} characters left out. To see them, send the output to a file and search that.]\n`;
      const text = toPlainText(head + (dropped > 0 ? gap : "") + tail);
      head = "";
      tail = "";
      total = 0;
      return text;
    },
  };
}

/** A cut can split a surrogate pair, and model APIs refuse the half that is left. */
function toPlainText(text: string): string {
  return stripVTControlCharacters(text).replace(/\p{Surrogate}/gu, "");
}
