import type { Tier } from "../run/schema/settings";
import type { Model } from "./model";

/** Where requests go. */
export interface Service {
  /** The provider's label, for messages. */
  label: string;
  /** Empty for a provider that has none. */
  address: string;
  key?: string;
  /** A sentence that tells the user how to set the key. */
  keyAdvice: string;
  /** The origin of the proxy that requests go through, for messages. */
  proxy?: string;
  /** The user's variables, in which a cloud's region and project are named. */
  env?: NodeJS.ProcessEnv;
}

export interface Endpoint extends Service {
  model: string;
  /** As the user or the catalogue gives it. */
  contextTokens?: number;
}

export interface ListedModel {
  id: string;
  label?: string;
}

export interface Adapter {
  /** Makes no request. */
  connect(endpoint: Endpoint): Promise<Model>;
  /** Throws a `UserError` if the service cannot be asked. */
  list(service: Service, signal?: AbortSignal): Promise<ListedModel[]>;
  /** Whether the service says, free of charge, that the key and the model are good. If not, `doctor` tries them. */
  confirmModel?(endpoint: Endpoint, signal: AbortSignal): Promise<boolean>;
}

export interface Provider extends Adapter {
  /** What settings and `--provider` call it. */
  name: string;
  label: string;
  /** The default. A provider with neither this nor a variable takes no address and no key. */
  address?: string;
  /** The default for a cloud, which follows from the user's region or resource. */
  findAddress?(env: NodeJS.ProcessEnv): string | undefined;
  addressVariable?: string;
  keyVariable?: string;
  needsKey: boolean;
  /** Its id in the catalogue of prices and context sizes. */
  catalogue?: string;
  defaults: Partial<Record<Tier, string>>;
}
