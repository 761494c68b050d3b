import * as vscode from "vscode";
import type { ListedModel, Provider, Service } from "../../engine/models";
import { diagnoseModel, PROVIDERS, resolveAddress, resolveService } from "../../engine/models";
import { errorMessage, UserError } from "../../run/errors";
import { INTEGRATOR, PLANNER, REVIEWER } from "../../run/schema/agents";
import type { Tier } from "../../run/schema/settings";
import { CHOOSE_MODEL, EditorError, KEY_ADVICE, oneLine, SET_KEY, showMessage } from "../messages";
import { readSettings, saveSettings } from "../session/settings";
import { editorProvider } from "./editor-provider";
import type { Keys } from "./keys";

const TITLE = "Choose Model";
const PATIENCE_MS = 60_000;
const TIERS: Record<Tier, string> = {
  strong: "Planning and review",
  standard: "Building",
  cheap: "Summaries",
  fallback: "A failed task's second attempt",
};
const ROLES = [
  PLANNER,
  "frontend",
  "backend",
  "database",
  "tests",
  "docs",
  "researcher",
  "generalist",
  INTEGRATOR,
  REVIEWER,
];

function pick<Item extends vscode.QuickPickItem>(items: Item[], placeHolder: string): Thenable<Item | undefined> {
  return vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder,
    ignoreFocusOut: true,
    matchOnDescription: true,
  });
}

function working<Result>(title: string, work: (signal: AbortSignal) => Promise<Result>): Thenable<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, () =>
    work(AbortSignal.timeout(PATIENCE_MS)),
  );
}

function askAddress(provider: Provider, value: string | undefined): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: TITLE,
    prompt: "The server's address",
    placeHolder: "http://localhost:8080/v1",
    value,
    ignoreFocusOut: true,
    validateInput: (text) => {
      if (!text.trim()) return "Give the address.";
      try {
        resolveAddress(provider, text, {});
        return undefined;
      } catch (error) {
        return errorMessage(error);
      }
    },
  });
}

/** Asks for a key when the service wants one that it does not have, until it works or the user gives up. */
async function reach(
  provider: Provider,
  baseUrl: string | undefined,
  keys: Keys,
): Promise<{ service: Service; models: ListedModel[] } | undefined> {
  for (let asked = false; ; asked = true) {
    try {
      const service = await resolveService(
        provider,
        { baseUrl },
        { env: process.env, storedKey: keys.get, keyAdvice: KEY_ADVICE },
      );
      return {
        service,
        models: await working(`Asking ${provider.label} for its models`, (signal) => provider.list(service, signal)),
      };
    } catch (error) {
      if (!(error instanceof UserError && error.message.includes(KEY_ADVICE))) throw error;
      const label = asked ? `${provider.label} (the last one was refused)` : provider.label;
      if (!(await keys.ask(label, resolveAddress(provider, baseUrl, process.env)))) return undefined;
    }
  }
}

/** An empty `id` stands for the provider's own choice for each tier. */
async function pickModel({ defaults }: Provider, models: ListedModel[]): Promise<{ id: string } | undefined> {
  const usual = [...new Set(Object.values(defaults))].join(", ");
  const picked = await pick<vscode.QuickPickItem & { id?: string }>(
    [
      ...(usual ? [{ id: "", label: "Recommended", description: usual }] : []),
      ...models.map(({ id, label }) => ({ id, label: oneLine(label ?? id), description: label && oneLine(id) })),
      { label: "Another model…", alwaysShow: true },
    ],
    "Which model?",
  );
  if (picked?.id !== undefined) return { id: picked.id };
  const id =
    picked && (await vscode.window.showInputBox({ title: TITLE, prompt: "The model's id", ignoreFocusOut: true }));
  return id?.trim() ? { id: id.trim() } : undefined;
}

/** Without a `name`, the choice is the default. */
function pickUse(roles: string[]): Thenable<{ label: string; name?: string } | undefined> {
  const { models = {} } = readSettings();
  const use = (name: string, label = name): vscode.QuickPickItem & { name: string } => ({
    name,
    label,
    description: models[name]?.model,
  });
  const heading = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });
  return pick(
    [
      { label: "Everything", description: "but what has a model of its own" },
      heading("kinds of work"),
      ...Object.entries(TIERS).map(([tier, label]) => use(tier, label)),
      heading("roles"),
      ...[...new Set([...ROLES, ...roles])].map((role) => use(role)),
    ],
    "What should it be used for?",
  );
}

export async function chooseModel(keys: Keys, roles: string[]): Promise<void> {
  const settings = readSettings();
  const providers = [...PROVIDERS, editorProvider].map((provider) => {
    const description = provider.name === settings.provider ? "in use" : provider.address;
    return { provider, description, label: provider.label };
  });
  const provider = (await pick(providers, "Whose models?"))?.provider;
  if (!provider) return;

  let baseUrl = provider.name === settings.provider ? settings.base_url : undefined;
  if (!provider.address && !provider.findAddress?.(process.env) && provider.addressVariable) {
    baseUrl = await askAddress(provider, baseUrl ?? process.env[provider.addressVariable]);
    if (!baseUrl) return;
  }
  const reached = await reach(provider, baseUrl, keys);
  const choice = reached && (await pickModel(provider, reached.models));
  const use = choice && (choice.id ? await pickUse(roles) : { label: "Everything" });
  if (!use) return;

  const model = choice.id || undefined;
  const endpoint = { ...reached.service, model: model ?? provider.defaults.standard ?? "" };
  const test = await working(`Testing ${oneLine(endpoint.model)}`, (signal) =>
    diagnoseModel(provider, endpoint, signal),
  );
  if (!test.ok) throw new EditorError(test.detail, test.detail.includes(KEY_ADVICE) ? [SET_KEY] : [CHOOSE_MODEL]);

  const placed = { provider: provider.name, base_url: baseUrl, model };
  const { name } = use;
  await saveSettings(
    name ? { models: { ...settings.models, [name]: { effort: settings.models?.[name]?.effort, ...placed } } } : placed,
  );
  showMessage(
    "info",
    `Crewboard now uses ${model ?? `the recommended models of ${provider.label}`} for ${use.label.toLowerCase()}.`,
  );
}
