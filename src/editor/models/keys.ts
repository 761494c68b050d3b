import * as vscode from "vscode";

export interface Keys {
  get(address: string): Promise<string | undefined>;
  /** Asks the user for the key of this address, and stores it. Undefined if they cancel. */
  ask(label: string, address: string): Promise<"stored" | "removed" | undefined>;
}

/** Each key is stored under its address, so that a changed address never gets another's key. */
export function storedKeys(secrets: vscode.SecretStorage): Keys {
  const toSecretName = (address: string): string => `key ${address}`;
  const get = async (address: string): Promise<string | undefined> => secrets.get(toSecretName(address));
  return {
    get,
    async ask(label, address) {
      const stored = (await get(address)) !== undefined;
      const typed = await vscode.window.showInputBox({
        title: `API Key for ${label}`,
        prompt: `Kept in the editor's secret storage, and sent only to ${address}.`,
        placeHolder: stored ? "Paste a new key, or leave this empty to remove the stored one" : "Paste your key",
        password: true,
        ignoreFocusOut: true,
        validateInput: (text) => {
          if (!text.trim()) return stored ? undefined : "Paste your key.";
          return /[^\x21-\x7e]/.test(text.trim()) ? "A key has no spaces and only ASCII characters." : undefined;
        },
      });
      if (typed === undefined) return undefined;
      const key = typed.trim();
      await (key ? secrets.store(toSecretName(address), key) : secrets.delete(toSecretName(address)));
      return key ? "stored" : "removed";
    },
  };
}
