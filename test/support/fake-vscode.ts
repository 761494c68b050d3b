// Just enough of the editor's API to activate the extension and see what it registers. Its behaviour is tested in a
// real editor, under test/editor.

/** Takes any call, `new` or property that `known` lacks, and gives itself. Iterating over it gives nothing. */
function lenient(known: object) {
  return new Proxy(known, {
    has: () => true,
    get: (_, name) => (Object.hasOwn(known, name) ? known[name] : member(name)),
    set: () => true,
    apply: () => anything,
    construct: () => anything,
  });
}

function member(name: string | symbol) {
  if (name === "then") return undefined;
  if (name === Symbol.iterator) return () => [].values();
  if (name === Symbol.toPrimitive) return () => "";
  return anything;
}

// A class, since only some functions can follow `new`.
export const anything = lenient(class {});

export const registeredCommands: string[] = [];
export const contextKeys: string[] = [];

/** A window with no folder, in which every setting's value is its own id. */
export const vscode = lenient({
  commands: lenient({
    registerCommand(id) {
      registeredCommands.push(id);
      return anything;
    },
    async executeCommand(id, key) {
      if (id === "setContext") contextKeys.push(key);
    },
  }),
  workspace: lenient({
    workspaceFolders: undefined,
    getConfiguration: (section) => ({ get: (name) => `${section}.${name}` }),
  }),
});
