import type * as vscode from "vscode";
import { command } from "../messages";
import type { InlineReview } from "./review";

type CommandId = `crewboard.${string}`;

/**
 * A command that may be given a row of the tree. A click on a row that is being redrawn arrives with an empty argument.
 * It is dropped, since it would otherwise act on the active editor's file, as a key does.
 */
export function rowCommand<Arguments extends unknown[]>(
  id: CommandId,
  action: (...args: Arguments) => unknown,
): vscode.Disposable {
  return command(id, (...args: Arguments) => {
    const hasLostItsRow = args.length > 0 && (args[0] === undefined || args[0] === null);
    return hasLostItsRow ? undefined : action(...args);
  });
}

/** A command that waits for the decisions before it, and for the cursor to get to where they lead. */
export function queuedCommand<Arguments extends unknown[]>(
  review: InlineReview,
  id: CommandId,
  action: (...args: Arguments) => unknown,
): vscode.Disposable {
  return rowCommand(id, (...args: Arguments) =>
    review.inTurn(async () => {
      await review.session.settled();
      return action(...args);
    }),
  );
}
