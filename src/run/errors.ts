/** The user must act. The message names the cause and the way out, and is shown without a stack trace. */
export class UserError extends Error {}

/** The model must act. The message becomes a failed tool result, and says what to do instead. */
export class Refusal extends Error {}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a message, of Node's or of git's, says that a disk is full. */
export function saysDiskIsFull(message: string): boolean {
  return /no space left on device|disk quota exceeded|out of diskspace/i.test(message);
}
