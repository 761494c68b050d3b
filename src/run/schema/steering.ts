import * as z from "zod";
import { LIMITS } from "../limits";
import { BoardKey, BoardValue, Plan } from "./plan";

const task = z.string();

/** What the user can tell a run, from the panel or from any terminal. */
export const Steer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("answer"), id: z.string(), answer: z.string().trim().min(1) }),
  /** Unlike an answer to the plan, this is never taken for "Approve" or "Discard". */
  z.object({ type: z.literal("return_plan"), feedback: z.string().trim().min(1) }),
  z.object({ type: z.literal("restore_plan") }),
  z.object({ type: z.literal("edit_plan"), plan: Plan }),
  z.object({ type: z.literal("note"), to: z.string(), text: z.string().trim().min(1).max(LIMITS.messageCharacters) }),
  z.object({ type: z.literal("post"), key: BoardKey, value: BoardValue, expected_version: z.number().optional() }),
  z.object({ type: z.literal("allow_host"), host: z.string().min(1) }),
  z.object({ type: z.literal("stop_run") }),
  z.object({ type: z.literal("stop_task"), task }),
  z.object({ type: z.literal("retry_task"), task }),
  z.object({ type: z.literal("skip_task"), task }),
  /** Puts a failed task's incomplete work into the proposal. */
  z.object({ type: z.literal("take_partial"), task }),
]);
export type Steer = z.infer<typeof Steer>;
