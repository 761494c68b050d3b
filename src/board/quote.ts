import { ENGINE, USER } from "../run/schema/plan";
import { currentValue } from "../run/state/queries";
import type { BoardEntry, Message } from "../run/state/state";
import { tagged } from "../text/marks";

/** Text that an agent wrote, marked so that another cannot take it for the user's word, and cannot end its mark. */
export function quoted(text: string, attributes: Record<string, string | number | undefined>): string {
  return tagged("team_data", text, attributes);
}

function describeAuthor(author: string): string {
  return author === USER ? "the user" : author === ENGINE ? "Crewboard" : author;
}

export function quotedEntry(entry: BoardEntry): string {
  const { key, path, contract, history } = entry;
  const author = describeAuthor(history.at(-1)?.author ?? ENGINE);
  return quoted(currentValue(entry), {
    [contract ? "contract" : "key"]: key,
    version: history.length,
    file: path,
    author,
  });
}

export function quotedMessage({ from, to, text }: Message): string {
  return from === USER ? `<user_note>\n${text}\n</user_note>` : quoted(text, { message_from: from, to });
}
