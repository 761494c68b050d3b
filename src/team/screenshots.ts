import type { Ledger } from "../run/ledger";
import { LIMITS } from "../run/limits";
import { findEntry } from "../run/queries";
import type { Showing } from "../tools/context";

/** Each agent has one entry for its screenshots. On a full board it gets none, and still sees them itself. */
export function showingOn(ledger: Ledger): Showing {
  return {
    postScreenshot(agent, caption, image) {
      const key = `screenshots/${agent}`;
      if (findEntry(ledger.state, key) || ledger.state.board.length < LIMITS.boardEntries)
        ledger.record({ type: "board_written", key, value: caption, author: agent, image });
    },
  };
}
