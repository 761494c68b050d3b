import { refuseUnusableProxy } from "../network/proxy";
import { PLANNER } from "../run/schema/agents";
import type { Usage } from "../run/schema/conversation";
import { type Effort, type Settings, Tier } from "../run/schema/settings";
import { withCacheGate } from "./cache-gate";
import { diagnoseModel, type ModelDiagnosis } from "./diagnose";
import type { Model } from "./model";
import { applyPrice, findListing, type Listing } from "./prices";
import type { Endpoint, Provider } from "./provider";
import { PROVIDERS } from "./providers";
import { findProvider, type ModelQuery, type Route, resolveRoute } from "./route";
import { isSecretKey, type KeySources, resolveService } from "./service";

export interface SelectedModel {
  model: Model;
  /** Equal for the same model at the same service. */
  destination: string;
  effort?: Effort;
  /** What to ask for at first. A reply that is cut off may be given up to `model.maxOutputTokens`. */
  maxOutputTokens: number;
  /** Dollars, or null where the price is unknown. */
  cost(usage: Usage): number | null;
}

export interface Models {
  pick(query: ModelQuery): Promise<SelectedModel>;
  /** The secret keys in use, so that they can be kept out of what is stored or shown. */
  keys: string[];
  diagnose(signal: AbortSignal): Promise<ModelDiagnosis[]>;
}

export interface ModelSources extends KeySources {
  settings: Settings;
  providers?: Provider[];
}

type Destination = Route & { endpoint: Endpoint; id: string };

interface Connection {
  model: Model;
  listing?: Listing;
}

const USUAL_OUTPUT_TOKENS = 32_000;

/** Throws a `UserError` for whatever is wrong with the settings or the keys. It makes no request. */
export async function openModels(sources: ModelSources): Promise<Models> {
  const { settings } = sources;
  refuseUnusableProxy(sources.env);
  if (settings.replay) return openReplay(settings.replay);
  const providers = [...PROVIDERS, ...(sources.providers ?? [])];
  const keys: string[] = [];
  const connections = new Map<string, Promise<Connection>>();

  async function resolveDestination(query: ModelQuery): Promise<Destination> {
    const route = resolveRoute(query, settings, providers);
    const baseUrl = route.provider === findProvider(settings.provider, providers) ? settings.base_url : undefined;
    const service = await resolveService(route.provider, { baseUrl, roleUrl: route.baseUrl }, sources);
    if (isSecretKey(service.key) && !keys.includes(service.key)) keys.push(service.key);
    const id = [route.provider.name, service.address, route.model, route.contextTokens].join(" ");
    return { ...route, id, endpoint: { ...service, model: route.model } };
  }

  function connect(destination: Destination): Promise<Connection> {
    const { id } = destination;
    const known = connections.get(id);
    if (known) return known;
    const connection = openConnection(destination);
    connections.set(id, connection);
    connection.catch(() => connections.delete(id));
    return connection;
  }

  const roles = Object.keys(settings.models).filter((name) => !Tier.safeParse(name).success);
  const destinations = await Promise.all([
    ...Tier.options.map((tier) => resolveDestination({ role: tier, tier })),
    ...roles.map((role) => resolveDestination({ role, tier: "standard" })),
  ]);
  // The planner's SDK loads while the run is being set up.
  void connect(await resolveDestination({ role: PLANNER, tier: "strong" }));

  return {
    keys,
    async pick(query) {
      const destination = await resolveDestination(query);
      const { model: connected, listing } = await connect(destination);
      const model = applyRouteLimits(connected, destination);
      const price = Object.hasOwn(settings.prices, model.id) ? settings.prices[model.id] : undefined;
      return {
        model,
        destination: destination.id,
        effort: destination.effort,
        maxOutputTokens: destination.maxOutputTokens ?? Math.min(USUAL_OUTPUT_TOKENS, model.maxOutputTokens),
        cost: (usage) => (price ? applyPrice(price, usage) : (usage.billed_usd ?? listing?.cost(usage) ?? null)),
      };
    },
    diagnose(signal) {
      const distinct = new Map(destinations.map((destination) => [destination.id, destination]));
      return Promise.all(
        [...distinct.values()].map((to) =>
          diagnoseModel(to.provider, { ...to.endpoint, contextTokens: to.contextTokens }, signal, to.effort),
        ),
      );
    },
  };
}

async function openConnection({ provider, endpoint, contextTokens }: Destination): Promise<Connection> {
  // A provider with no address is paid for by subscription, so list prices say nothing about it.
  const listing = endpoint.address ? await findListing(endpoint.model, provider.catalogue) : undefined;
  const model = await provider.connect({ ...endpoint, contextTokens: contextTokens ?? listing?.contextTokens });
  return { model: withCacheGate(model), listing };
}

async function openReplay(path: string): Promise<Models> {
  const { readRecording } = await import("./replay");
  const model = await readRecording(path);
  return {
    keys: [],
    pick: async () => ({ model, destination: path, maxOutputTokens: model.maxOutputTokens, cost: () => 0 }),
    diagnose: async () => [{ subject: "Model", ok: true, detail: `The replies come from the recording ${path}.` }],
  };
}

function applyRouteLimits(model: Model, route: Route): Model {
  const contextTokens = route.contextTokens ?? model.contextTokens;
  // Some servers count the room for the reply against the window.
  const room = route.contextTokens ? Math.ceil(route.contextTokens / 4) : Number.POSITIVE_INFINITY;
  return { ...model, contextTokens, maxOutputTokens: route.maxOutputTokens ?? Math.min(model.maxOutputTokens, room) };
}
