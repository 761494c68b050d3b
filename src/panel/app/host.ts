import type { PanelCommand, ToHost } from "../../run/protocol/panel-messages";
import type { Steer } from "../../run/schema/steering";
import { store } from "./store";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const host = acquireVsCodeApi();

const waiting = new Map<number, { type: ToHost["type"]; resolve(ok: boolean): void }>();
/** Starts afresh on every page, so that the answer to a page that is gone resolves nothing here. */
let tickets = Date.now();

/** Gives whether it worked, once the store holds what it led to. The host tells the user why if it did not. */
export function send(message: ToHost): Promise<boolean> {
  const ticket = ++tickets;
  host.postMessage({ ticket, run: store.state?.id, message });
  return new Promise((resolve) => waiting.set(ticket, { type: message.type, resolve }));
}

/** While the host has not answered an edit, what it says about the same thing is older than that edit. */
export function isWaitingFor(type: ToHost["type"]): boolean {
  return [...waiting.values()].some((sent) => sent.type === type);
}

export function resolveTicket(ticket: number, ok: boolean): void {
  waiting.get(ticket)?.resolve(ok);
  waiting.delete(ticket);
}

export const steer = (command: Steer): Promise<boolean> => send({ type: "steer", command });

export const runCommand = (name: PanelCommand): Promise<boolean> => send({ type: "command", name });
