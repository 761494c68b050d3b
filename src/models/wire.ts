import type { Image, ToolCall, Turn } from "../run/schema/conversation";
import type { ModelRequest } from "./model";

// What every API demands, whatever its format. Cutting a text can leave half of a surrogate pair, for which a service
// refuses the whole request, so every text is made well formed.

/** Placeholders for empty text, which services refuse. */
export const NO_OUTPUT = "(no output)";
export const NO_REPLY = "(no reply)";
const EMPTY_USER_TURN = "Go on.";

export function textOr(text: string, placeholder: string): string {
  return text.trim() ? text.toWellFormed() : placeholder;
}

export function listTexts(turn: Turn & { role: "user" }): string[] {
  const texts = turn.texts.filter((text) => text.trim()).map((text) => text.toWellFormed());
  return texts.length + turn.results.length + turn.images.length > 0 ? texts : [EMPTY_USER_TURN];
}

export function listImages(turn: Turn): Image[] {
  return turn.role === "user" ? [...turn.results.flatMap((result) => result.images ?? []), ...turn.images] : [];
}

/** Input that was no JSON object has had its error as a result, and cannot be sent back as it came. */
export function toInputObject({ input }: ToolCall): object {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? input : {};
}

/** What is not JSON stays text, so that the tool's error can tell the model. */
export function parseInput(json: string): unknown {
  try {
    return JSON.parse(json.trim() || "{}");
  } catch {
    return json;
  }
}

export function buildHeaders({ run, role, task }: ModelRequest["tags"]): Record<string, string> {
  const value = (text: string): string => encodeURIComponent(text.toWellFormed());
  return {
    "X-Crewboard-Run": value(run),
    "X-Crewboard-Role": value(role),
    ...(task ? { "X-Crewboard-Task": value(task) } : {}),
  };
}
