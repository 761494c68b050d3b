import { structuredPatch } from "diff";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { BoardEntry, RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Diff, Picture } from "../ui/code";
import type { Mark } from "../ui/icon";
import { dotted } from "../ui/layout";
import { Value } from "./value";

const DIFF_MS = 60;

const NAMESPACE_ICONS = new Map([
  ["tasks", "tasklist"],
  ["checks", "beaker"],
  ["reviews", "eye"],
  ["handoffs", "arrow-swap"],
  ["messages", "comment"],
]);

export const getNamespace = ({ key }: BoardEntry): string => (key.includes("/") ? key.slice(0, key.indexOf("/")) : "");

export function entryMark(entry: BoardEntry): Mark {
  if (entry.contract) return { icon: "law", tone: "quiet", label: "contract" };
  const icon = entry.history.at(-1)?.image ? "file-media" : NAMESPACE_ICONS.get(getNamespace(entry));
  return { icon: icon ?? "note", tone: "quiet" };
}

export const clockText = (at: number): string => new Date(at).toLocaleTimeString(undefined, { timeStyle: "medium" });

/** The tasks whose brief names the entry, and the agents that have read it. */
export function listUsers({ tasks, agents }: RunState, { key, history }: BoardEntry): string[] {
  const named = tasks.filter(({ spec }) => spec.uses.includes(key)).map(({ spec }) => spec.id);
  const readers = agents.filter(({ id, seen }) => id !== history.at(-1)?.author && seen.some((one) => one.key === key));
  return [...new Set([...named, ...readers.map(({ id }) => id)])];
}

function Difference({ before, after }: { before: string; after: string }): VNode {
  const lines = useMemo(() => {
    const patch = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", { context: 3, timeout: DIFF_MS });
    const marked = (mark: string, text: string): string[] => text.split("\n").map((line) => mark + line);
    if (!patch) return [...marked("-", before), ...marked("+", after)];
    return patch.hunks.flatMap((hunk, index) => (index > 0 ? ["⋯", ...hunk.lines] : hunk.lines));
  }, [before, after]);
  return lines.length > 0 ? <Diff lines={lines} /> : <p class="quiet">The text is the same.</p>;
}

/** One version of an entry, by default the latest, or how it differs from the one before. */
export function Versions({ entry: { key, path, history } }: { entry: BoardEntry }): VNode | null {
  const [picked, setPicked] = useState<number>();
  const [compare, setCompare] = useState(false);
  const number = Math.min(picked ?? history.length, history.length);
  const version = history[number - 1];
  const previous = history[number - 2];
  if (!version) return null;
  const pick = (next: number): void => setPicked(next === history.length ? undefined : next);
  return (
    <div class="stack roomy">
      <div class="versions">
        <span class="grow">
          Version {number} of {history.length}
          <span class="second-line">{dotted(`by ${authorText(version.author)}`, clockText(version.at))}</span>
        </span>
        {history.length > 1 && (
          <>
            <Button icon="chevron-left" label="Earlier version" disabled={!previous} onClick={() => pick(number - 1)} />
            <Button
              icon="chevron-right"
              label="Later version"
              disabled={number === history.length}
              onClick={() => pick(number + 1)}
            />
            <Button
              icon="diff"
              label="Show what changed"
              disabled={!previous}
              pressed={compare}
              onClick={() => setCompare(!compare)}
            />
          </>
        )}
      </div>
      {compare && previous ? (
        <Difference before={previous.value} after={version.value} />
      ) : (
        <Value text={version.value} path={path} />
      )}
      {version.image && <Picture image={version.image} alt={`The picture posted as ${key}`} />}
    </div>
  );
}
