import type { VNode } from "preact";
import { BoardKey, BoardValue, RESERVED_KEY } from "../../run/schema/plan";
import { findEntry } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import { steer } from "../app/host";
import { openEntry } from "../app/navigation";
import { persisted } from "../app/persisted";
import { Button } from "../ui/button";
import { Field } from "../ui/fields";
import { BAD, WARN } from "../ui/icon";
import { Remark } from "../ui/layout";

interface Post {
  key: string;
  value: string;
  /** The version that it replaces. A new entry has none. */
  version?: number;
}

export const posting = persisted<Post | undefined>("posting", undefined);

function findFault(state: RunState, { key, value, version }: Post): string | undefined {
  if (RESERVED_KEY.test(key)) return "Only Crewboard posts in that namespace. Choose another, such as notes/.";
  if (version === undefined && findEntry(state, key)) return "An entry has that key. Open it to change it.";
  const [ofKey] = BoardKey.safeParse(key).error?.issues ?? [];
  if (key && ofKey) return `The key ${ofKey.message}.`;
  return BoardValue.safeParse(value).error?.issues[0]?.message;
}

export function PostForm({ state, post }: { state: RunState; post: Post }): VNode {
  const { key, value, version } = post;
  const entry = version === undefined ? undefined : findEntry(state, key);
  const newer = entry && entry.history.length !== version ? entry.history.at(-1) : undefined;
  const fault = findFault(state, post);
  async function submit(): Promise<void> {
    if (!(await steer({ type: "post", key, value, expected_version: entry?.history.length }))) return;
    posting.set(undefined);
    openEntry.set(key);
  }
  return (
    <div class="stack roomy">
      {!entry && (
        <Field
          label="Key"
          code
          placeholder="notes/naming"
          value={key}
          onInput={(key) => posting.set({ ...post, key })}
        />
      )}
      <Field label="Text" lines code value={value} onInput={(value) => posting.set({ ...post, value })} />
      {entry?.contract && (
        <p class="quiet">Tasks that use this contract are told, and those that have finished run again.</p>
      )}
      <div role="status" class="stack">
        {fault && <Remark mark={BAD}>{fault}</Remark>}
        {newer && <Remark mark={WARN}>While you were typing, {authorText(newer.author)} changed this entry.</Remark>}
      </div>
      <div class="buttons">
        <Button look="primary" disabled={!key || !value.trim() || fault !== undefined} onClick={submit}>
          {newer ? "Replace Theirs" : "Post"}
        </Button>
        <Button onClick={() => posting.set(undefined)}>Cancel</Button>
      </div>
    </div>
  );
}
