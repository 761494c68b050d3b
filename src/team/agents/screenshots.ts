import type { RunJournal } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { findEntry } from "../../run/state/queries";
import type { Showing } from "../../tools/context";

/** Each agent has one entry for its screenshots. On a full board it gets none, and still sees them itself. */
export function showingOn(journal: RunJournal): Showing {
  return {
    postScreenshot(agent, caption, image) {
      const key = `screenshots/${agent}`;
      if (findEntry(journal.state, key) || journal.state.board.length < LIMITS.boardEntries)
        journal.record({ type: "board_written", key, value: caption, author: agent, image });
    },
  };
}
