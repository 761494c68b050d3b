import * as vscode from "vscode";
import type { Provider } from "../../engine/models";
import { UserError } from "../../run/errors";

/** Stands for the model with the largest window, so that the provider works before the user has chosen one. */
const ANY = "any";

/** Copilot lists the models of these agents for its own picker. They never answer another extension. */
const SILENT_VENDORS = ["claude-code", "copilotcli"];

function formatModelId({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

async function offered(): Promise<vscode.LanguageModelChat[]> {
  const models = (await vscode.lm.selectChatModels()).filter(({ vendor }) => !SILENT_VENDORS.includes(vendor));
  if (models.length > 0) return models;
  throw new UserError("The editor offers no models: sign in to GitHub Copilot, or choose another provider.");
}

/** The models that other extensions, such as Copilot, bring to the editor. */
export const editorProvider: Provider = {
  name: "vscode",
  label: "The editor's models",
  needsKey: false,
  defaults: { strong: ANY, standard: ANY, cheap: ANY, fallback: ANY },
  list: async () => (await offered()).map((model) => ({ id: formatModelId(model), label: model.name })),
  async connect({ model: wanted }) {
    const models = (await offered()).toSorted((a, b) => b.maxInputTokens - a.maxInputTokens);
    const chat = models.find((model) => [ANY, formatModelId(model), model.id, model.family].includes(wanted));
    if (!chat) throw new UserError(`The editor has no model "${wanted}": run “Crewboard: Choose Model”.`);
    return (await import("./editor-model")).editorModel(formatModelId(chat), chat);
  },
};
