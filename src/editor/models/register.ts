import * as vscode from "vscode";
import { command } from "../messages";
import type { Conversations } from "../session/conversations";
import { storedKeys } from "./keys";

export function registerModels(secrets: vscode.SecretStorage, conversations: Conversations): vscode.Disposable {
  const keys = storedKeys(secrets);
  return vscode.Disposable.from(
    command("crewboard.setApiKey", async () => (await import("./set-key")).setApiKey(keys, conversations)),
    command("crewboard.chooseModel", async () => {
      const roles = conversations.current?.state.roles.map(({ name }) => name) ?? [];
      await (await import("./choose-model")).chooseModel(keys, roles);
    }),
  );
}
