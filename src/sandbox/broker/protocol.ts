import type { ReadPolicy } from "../host/read-policy";
import type { RegistryAccess } from "../host/registries";
import type { Command, CommandResult } from "../shell";

/** What every command starts from. It holds none of the user's keys. */
export interface BaseEnvironment {
  env: Record<string, string>;
  /** The settings files of a command's private home folder, by their path in it. */
  homeFiles: Record<string, string>;
  registryHosts: string[];
  /** The files and folders that those settings name, such as certificates and local registries. */
  settingsPaths: string[];
}

export interface Confinement {
  reads: ReadPolicy;
  registries: RegistryAccess;
  /** What the user trusts beyond Node's own roots, as PEM. */
  certificates: string;
  ripgrep: string;
  assets: string;
  /** The user's real home folder. */
  home: string;
  /** The user's own proxy, through which allowed hosts are reached. */
  proxy: { http?: string; https?: string; noProxy?: string };
}

export interface BrokerSetup extends BaseEnvironment {
  bash: string;
  /** The broker's own folder, which it removes when it ends. */
  scratch: string;
  confinement?: Confinement;
}

export interface Job extends Omit<Command, "signal" | "onOutput" | "timeoutMs"> {
  /** One with no time limit runs in the background. */
  timeoutMs?: number;
  /** It has an input, and its output is passed on whole. Both travel as base64. */
  isConnected?: boolean;
  /** Its command comes through its input, once the sandbox is set up. */
  awaitsCommand?: boolean;
}

export type Request =
  | { type: "run"; job: Job; session?: number }
  | { type: "take"; run: number }
  | { type: "pause" | "endWoken" | "resume" | "close"; session: number };

export interface Answers {
  run: CommandResult;
  take: string;
  pause: undefined;
  endWoken: boolean;
  resume: undefined;
  close: undefined;
}

export type ToBroker =
  | { type: "setup"; setup: BrokerSetup }
  | { type: "stop"; id: number }
  | { type: "input"; id: number; data: string }
  | (Request & { id: number });

export type FromBroker =
  | { type: "started"; id: number }
  | { type: "output"; id: number; text: string }
  | { type: "done"; id: number; result: Answers[Request["type"]] }
  | { type: "failed"; id: number; message: string };
