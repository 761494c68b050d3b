import { UserError } from "../run/errors";
import type { Effort, ModelChoice, Settings, Tier } from "../run/schema/settings";
import type { Provider } from "./provider";

export interface ModelQuery {
  role: string;
  tier: Tier;
  /** Chosen for one task, or by a role's file. It is asked of the provider that the role would use anyway. */
  model?: string;
}

export interface Route {
  provider: Provider;
  model: string;
  /** From the role's or the tier's own entry. */
  baseUrl?: string;
  effort?: Effort;
  maxOutputTokens?: number;
  contextTokens?: number;
}

const trimmed = (text: string | undefined): string | undefined => text?.trim() || undefined;

export function findProvider(name: string, providers: Provider[]): Provider {
  const provider = providers.find((known) => known.name === name.trim().toLowerCase());
  if (provider) return provider;
  throw new UserError(`There is no provider "${name}": use one of ${providers.map((known) => known.name).join(", ")}.`);
}

/** Which model answers a role: its own entry in the settings wins over its tier's, and that over the run's. */
export function resolveRoute(query: ModelQuery, settings: Settings, providers: Provider[]): Route {
  const retrying = query.tier === "fallback";
  const entries = (retrying ? [query.tier] : [query.role, query.tier]).flatMap((name) =>
    Object.hasOwn(settings.models, name) ? (settings.models[name] ?? []) : [],
  );
  const getProvider = (entry?: ModelChoice): Provider =>
    findProvider(trimmed(entry?.provider) ?? settings.provider, providers);
  const selectsModel = (entry: ModelChoice): boolean => Boolean(entry.provider || entry.model || entry.base_url);

  const provider = getProvider(entries.find(selectsModel));
  // A model's name, address and sizes mean nothing to another provider.
  const sameProvider = entries.filter((entry) => !selectsModel(entry) || getProvider(entry) === provider);
  const model =
    (retrying ? undefined : trimmed(query.model)) ??
    findFirstValue(sameProvider, (entry) => trimmed(entry.model)) ??
    (provider === getProvider() ? trimmed(settings.model) : undefined) ??
    provider.defaults[query.tier];
  if (!model) {
    const where = entries.some(selectsModel) ? "its entry under models" : "--model or the model setting";
    throw new UserError(`${provider.label} has no default model for "${query.role}": name one in ${where}.`);
  }
  const sameModel = sameProvider.filter((entry) => (trimmed(entry.model) ?? model) === model);
  return {
    provider,
    model,
    baseUrl: findFirstValue(sameProvider, (entry) => trimmed(entry.base_url)),
    effort: findFirstValue(sameProvider, (entry) => entry.effort),
    maxOutputTokens: findFirstValue(sameModel, (entry) => entry.max_output_tokens),
    contextTokens: findFirstValue(sameModel, (entry) => entry.context_tokens),
  };
}

function findFirstValue<Value>(
  entries: ModelChoice[],
  field: (entry: ModelChoice) => Value | undefined,
): Value | undefined {
  return entries.map(field).find((value) => value !== undefined);
}
