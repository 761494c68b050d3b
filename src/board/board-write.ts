import * as z from "zod";
import { type Call, defineTool, type Output } from "../agent/tool";
import { Refusal } from "../run/errors";
import { askUser, type RunJournal } from "../run/journal";
import { LIMITS } from "../run/limits";
import { ALLOW, REFUSE } from "../run/schema/asks";
import { BoardKey, BoardValue, USER } from "../run/schema/plan";
import { currentValue, findEntry } from "../run/state/queries";
import type { BoardEntry } from "../run/state/state";
import { refuseMasks } from "../text/masks";
import type { Recording } from "../tools/context";
import { entryFault } from "./entries";

/** Each change of a contract reopens tasks, so a team that cannot settle on one needs the user. */
async function askIfChangedOften(
  journal: RunJournal,
  call: Call,
  contract: BoardEntry,
  value: string,
): Promise<boolean> {
  const changes = contract.history.slice(1).filter(({ author }) => author !== USER).length;
  if (changes < LIMITS.contractChanges) return true;
  const text = `The contract "${contract.key}" has changed ${changes} times, and ${call.agent} wants to change it again, to this:`;
  return (await askUser(journal, call, { kind: "contract", text, detail: value, options: [ALLOW, REFUSE] })) === ALLOW;
}

export const boardWrite = defineTool({
  name: "board_write",
  description:
    "Post a fact that other tasks need, or change a contract. Give the whole value. To replace an entry, name the version that you saw.",
  input: z.object({ key: BoardKey, value: BoardValue, expected_version: z.number().int().optional() }),
  label: ({ key }) => `Posting ${key}`,
  async run({ key, value, expected_version }, { journal }: Recording, call): Promise<Output | string> {
    const { state } = journal;
    const refuseIfStale = (): void => {
      const fault = entryFault(state, key, expected_version);
      if (fault) throw new Refusal(fault);
    };
    refuseIfStale();
    const entry = findEntry(state, key);
    if (entry?.contract) {
      refuseMasks(value, "a contract");
      if (currentValue(entry) === value) return `"${key}" already has that value.`;
      const isAllowed = await askIfChangedOften(journal, call, entry, value);
      if (!isAllowed)
        throw new Refusal(
          `"${key}" has changed too often, and the user has not allowed more. Build on it as it is, and say in your summary what is wrong with it.`,
        );
      refuseIfStale();
    }
    const told = entry?.contract ? " Every task that uses it will be told." : "";
    return call.conclude(
      [{ type: "board_written", key, value, author: call.agent }],
      `"${key}" is now at version ${(entry?.history.length ?? 0) + 1}.${told}`,
    );
  },
});
