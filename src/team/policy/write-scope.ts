import { matcher } from "../../run/glob";
import type { ProjectConfig } from "../../run/schema/config";
import { isOpen } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import { isSecret, isSecretLikeFixture } from "../../workspace/guard/secrets";
import { needsConsentToWrite } from "./outside-writes";

/** Why no agent may write a path, whatever its scope. */
export function protection(
  { board }: Pick<RunState, "board">,
  config: ProjectConfig,
  path: string,
): string | undefined {
  // A copy refuses a fixture that git does not track.
  const isSecretFile = isSecret(path) && !isSecretLikeFixture(path);
  if (isSecretFile || /(^|\/)\.git(\/|$)/i.test(path)) return "is out of every agent's reach";
  const contract = board.find((entry) => entry.path?.toLowerCase() === path.toLowerCase());
  if (contract) return `is the file of the contract "${contract.key}", which changes only through board_write`;
  if (/^(\.\.\/.*\/|\.\.\/|\.\/)?\.crewboard(\/|$)/i.test(path)) return "holds Crewboard's own settings";
  const named = config.protected.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  return matcher(named)(path) ? "is protected by the project's config" : undefined;
}

/** Why this task may not write this path, and what to do instead. */
export function writeFault(state: RunState, config: ProjectConfig, task: TaskState, path: string): string | undefined {
  const why = protection(state, config, path);
  if (why) return `${path} ${why}. Leave the file as it is.`;
  if (needsConsentToWrite(state, path))
    return `${path} is outside the opened folder, and the user has not allowed changes there. Do without it, and say what it needs.`;
  if (matcher(task.spec.owns)(path)) return undefined;
  const owner = state.tasks.find((other) => isOpen(other) && matcher(other.spec.owns)(path));
  const way = owner
    ? `It belongs to ${owner.spec.id}: tell them what you need with send_message.`
    : "Ask for it with request_scope.";
  return `${path} is outside your scope (${task.spec.owns.join(", ") || "you only read"}). ${way}`;
}
