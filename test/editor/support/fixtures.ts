// The editor for a file's tests. Starting one takes ten seconds or more, so files share it where they can.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { afterAll, beforeAll, test } from "vitest";
import { FAKE_KEY } from "../../support/fake-server.mjs";
import { installBuild } from "./build.ts";
import { driveWindow, type Editor, openEditor } from "./editor.ts";
import { createProfile, type EditorOptions, serveEditor, usesCodeServer, writeSettings } from "./launch.ts";

type WindowOptions = Pick<EditorOptions, "folder" | "settings" | "viewport"> & { fake };

/** An editor's variables are fixed when it starts, so this one address leads to each file's fake model in turn. */
async function startForwarder() {
  const forwarder = { port: 0 };
  const server = createServer((socket) => pipeline(socket, connect(forwarder.port, "127.0.0.1"), socket, () => {}));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(forwarder, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() });
}

async function startSharedEditor() {
  const model = await startForwarder();
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: FAKE_KEY };
  const profile = createProfile({ env, extensions: await installBuild() });
  const server = await serveEditor({}, profile);

  /** Leaving the workbench ends its extension host. The browser's storage holds its layout and its secrets. */
  async function closeWindow(page) {
    await page.goto("about:blank");
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Storage.clearDataForOrigin", {
      origin: server.address,
      storageTypes: "indexeddb,local_storage",
    });
    await page.close();
  }
  return {
    async openWindow({ fake, ...options }: WindowOptions) {
      model.port = Number(new URL(fake.url).port);
      writeSettings(profile.folder, options.settings);
      const window = await server.createWindow(options);
      return driveWindow({ ...window, close: () => closeWindow(window.page) }, profile);
    },
    async stop() {
      await server.stop();
      model.close();
      profile.remove();
    },
  };
}

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads which fixtures are needed from this pattern.
const withShared = test.extend("shared", { scope: "worker" }, async ({}, { onCleanup }) => {
  const shared = await startSharedEditor();
  onCleanup(shared.stop);
  return shared;
});

/** For tests of what is settled when an editor starts: its variables, and whether it asks for trust. */
export function useOwnEditor(options: EditorOptions): Editor {
  const editor = {} as Editor;
  beforeAll(async () => void Object.assign(editor, await openEditor(options)));
  afterAll(() => editor.close?.());
  return editor;
}

/** A window that has the key and the address of `fake`. Desktop VS Code starts anew for each file. */
export function useEditorWindow(options: WindowOptions): Editor {
  if (!usesCodeServer()) return useOwnEditor({ ...options, env: options.fake.env });
  const editor = {} as Editor;
  withShared.beforeAll(async ({ shared }) => void Object.assign(editor, await shared.openWindow(options)));
  afterAll(() => editor.close?.());
  return editor;
}
