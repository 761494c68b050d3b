import * as vscode from "vscode";
import { findProvider, PROVIDERS, resolveAddress } from "../../engine/models";
import { RESUME, showMessage } from "../messages";
import type { Conversations } from "../session/conversations";
import { readSettings } from "../session/settings";
import { editorProvider } from "./editor-provider";
import type { Keys } from "./keys";

/** The services that the settings name, or else all that need a key. */
function services(): { label: string; description: string }[] {
  const settings = readSettings();
  const named = (name = settings.provider ?? ""): (typeof PROVIDERS)[number] =>
    findProvider(name, [...PROVIDERS, editorProvider]);
  const inUse = [settings, ...Object.values(settings.models ?? {})].flatMap(({ provider: name, base_url }) => {
    const provider = named(name);
    const address = resolveAddress(
      provider,
      base_url ?? (provider === named() ? settings.base_url : undefined),
      process.env,
    );
    return address ? [{ label: provider.label, description: address }] : [];
  });
  if (inUse.length > 0) return [...new Map(inUse.map((service) => [service.description, service])).values()];
  return PROVIDERS.filter(({ needsKey, address }) => needsKey && address).map((provider) => ({
    label: provider.label,
    description: resolveAddress(provider, undefined, process.env),
  }));
}

export async function setApiKey(keys: Keys, conversations: Conversations): Promise<void> {
  const all = services();
  const service =
    all.length === 1
      ? all[0]
      : await vscode.window.showQuickPick(all, { placeHolder: "Which service is the key for?" });
  const outcome = service && (await keys.ask(service.label, service.description));
  const waiting = conversations.current?.state.stop?.name === "account";
  if (outcome) showMessage("info", `The key for ${service.label} is ${outcome}.`, ...(waiting ? [RESUME] : []));
}
