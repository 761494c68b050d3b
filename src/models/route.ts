import { UserError } from "../run/errors";
import type { Effort, ModelChoice, Settings, Tier } from "../run/schema/settings";
import type { Provider } from "./provider";

export interface Want {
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

const tidy = (text: string | undefined): string | undefined => text?.trim() || undefined;

export function providerNamed(name: string, providers: Provider[]): Provider {
  const provider = providers.find((known) => known.name === name.trim().toLowerCase());
  if (provider) return provider;
  throw new UserError(`There is no provider "${name}": use one of ${providers.map((known) => known.name).join(", ")}.`);
}

/** Which model answers a role: its own entry in the settings wins over its tier's, and that over the run's. */
export function routeFor(want: Want, settings: Settings, providers: Provider[]): Route {
  const retrying = want.tier === "fallback";
  const entries = (retrying ? [want.tier] : [want.role, want.tier]).flatMap((name) =>
    Object.hasOwn(settings.models, name) ? (settings.models[name] ?? []) : [],
  );
  const getProvider = (entry?: ModelChoice): Provider =>
    providerNamed(tidy(entry?.provider) ?? settings.provider, providers);
  const placesModel = (entry: ModelChoice): boolean => Boolean(entry.provider || entry.model || entry.base_url);

  const provider = getProvider(entries.find(placesModel));
  // A model's name, address and sizes mean nothing to another provider.
  const fitting = entries.filter((entry) => !placesModel(entry) || getProvider(entry) === provider);
  const model =
    (retrying ? undefined : tidy(want.model)) ??
    findFirstValue(fitting, (entry) => tidy(entry.model)) ??
    (provider === getProvider() ? tidy(settings.model) : undefined) ??
    provider.defaults[want.tier];
  if (!model) {
    const where = entries.some(placesModel) ? "its entry under models" : "--model or the model setting";
    throw new UserError(`${provider.label} has no default model for "${want.role}": name one in ${where}.`);
  }
  const sizing = fitting.filter((entry) => (tidy(entry.model) ?? model) === model);
  return {
    provider,
    model,
    baseUrl: findFirstValue(fitting, (entry) => tidy(entry.base_url)),
    effort: findFirstValue(fitting, (entry) => entry.effort),
    maxOutputTokens: findFirstValue(sizing, (entry) => entry.max_output_tokens),
    contextTokens: findFirstValue(sizing, (entry) => entry.context_tokens),
  };
}

function findFirstValue<Value>(
  entries: ModelChoice[],
  field: (entry: ModelChoice) => Value | undefined,
): Value | undefined {
  return entries.map(field).find((value) => value !== undefined);
}
