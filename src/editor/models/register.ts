import * as vscode from "vscode";
import { command } from "../messages";
import type { Session } from "../session/session";
import { storedKeys } from "./keys";

export function registerModels(secrets: vscode.SecretStorage, session: Session): vscode.Disposable {
  const keys = storedKeys(secrets);
  return vscode.Disposable.from(
    command("crewboard.setApiKey", async () => (await import("./set-key")).setApiKey(keys, session)),
    command("crewboard.chooseModel", async () => {
      const roles = session.run?.state.roles.map(({ name }) => name) ?? [];
      await (await import("./choose-model")).chooseModel(keys, roles);
    }),
  );
}
