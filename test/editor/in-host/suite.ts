import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { editorProvider } from "../../../src/editor/models/editor-provider";
import { approve, edit, finish, plan, read, task } from "../../support/script.mjs";
import { type Answer, offerModel, resultsIn } from "./fake-models.ts";

const { executeCommand } = vscode.commands;
const inProject = (path: string) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, path);
const REQUEST = {
  system: "Be brief.",
  tools: [],
  turns: [{ role: "user", results: [], texts: ["Hello"], images: [] }],
  maxOutputTokens: 100,
  tags: { run: "test", role: "planner" },
  step: 0,
};

let answer: Answer;

async function until(holds: () => unknown) {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 120, `Never came true: ${holds}`);
    await sleep(500);
  }
}

async function call(signal = new AbortController().signal) {
  const model = await editorProvider.connect({ model: "fake/one" });
  return model.call(REQUEST, { signal, onStart() {}, onText() {} });
}

const TESTS = {
  async "every declared command exists"() {
    const extension = vscode.extensions.getExtension("crewboard.crewboard");
    await extension.activate();
    const present = await vscode.commands.getCommands();
    assert.deepEqual(
      extension.packageJSON.contributes.commands.filter(({ command }) => !present.includes(command)),
      [],
    );
  },

  async "the editor's models are listed, and their use is estimated"() {
    assert.deepEqual(await editorProvider.list(), [{ id: "fake/one", label: "Fake One" }]);
    await assert.rejects(editorProvider.connect({ model: "other" }), /no model "other"/);
    answer = async () => ({ text: "Hi" });
    const { reply, usage } = await call();
    assert.deepEqual([reply.text, usage.estimated], ["Hi", true]);
  },

  async "a model's failures are classed"() {
    const failures = [
      [vscode.LanguageModelError.Blocked("quota"), "account"],
      [vscode.LanguageModelError.NoPermissions("no"), "account"],
      [new Error("Message exceeds token limit."), "overflow"],
      [new Error("socket hang up"), "transient"],
      [new Error("Response too long."), "cut_off"],
      [Object.assign(new Error("You have used it all."), { name: "ChatQuotaExceeded" }), "account"],
      [new Error("Invalid JSON for tool call"), "malformed"],
      [new Error("Request Failed: 400 Bad Request"), "bad_request"],
    ];
    for (const [error, kind] of failures) {
      answer = () => Promise.reject(error);
      assert.equal((await call()).failure?.kind, kind, `${error}`);
    }
  },

  async "a stop does not wait for a model that never ends"() {
    const stop = new AbortController();
    answer = () => new Promise(() => stop.abort(new Error("stopped")));
    await assert.rejects(call(stop.signal), /stopped/);
  },

  async "a run on the editor's model reads an unsaved UTF-16 buffer, and is accepted into it"() {
    const file = inProject("greeting.txt");
    const saved = Buffer.from("\ufeffone\r\ntwo\r\nhello\r\n", "utf16le");
    writeFileSync(file.fsPath, saved);
    const editor = await vscode.window.showTextDocument(file, { preview: false });
    await editor.edit((text) => text.insert(new vscode.Position(0, 0), "mine\r\n"));

    let results: string[] = [];
    const offered = new Set<string>();
    answer = async (asked) => {
      for (const tool of asked.tools) offered.add(tool);
      if (asked.tools.includes("submit_plan")) return plan([task("greet", "backend", ["greeting.txt"])]);
      if (asked.tools.includes("submit_review")) return approve();
      results = resultsIn(asked);
      return [read("missing.txt"), read("greeting.txt"), edit("greeting.txt", "hello", "hé"), finish()][results.length];
    };
    await executeCommand("crewboard.buildFeature", "Greet in French");
    await until(() => offered.has("submit_plan") && executeCommand("crewboard.approvePlan"));
    await until(() => offered.has("submit_review"));
    await until(async () => (await executeCommand("crewboard.acceptAll")) && editor.document.getText().includes("hé"));

    assert.match(results[0], /^Error: /);
    assert.match(results[1], /mine/);
    assert.ok(editor.document.isDirty);
    assert.deepEqual(readFileSync(file.fsPath), saved);
    await editor.document.save();
  },

  async "a diagnostic has a quick fix that names it"() {
    const file = inProject("greeting.txt");
    const range = new vscode.Range(1, 0, 1, 3);
    vscode.languages.createDiagnosticCollection().set(file, [new vscode.Diagnostic(range, "Not French")]);
    const fix = async () =>
      (await executeCommand<vscode.CodeAction[]>("vscode.executeCodeActionProvider", file, range)).find(
        ({ title }) => title === "Fix with Crewboard",
      );
    await until(fix);
    assert.deepEqual((await fix()).command.arguments, ["Fix in @greeting.txt\n- line 2: Not French\n"]);
  },

  async "Edit Memory opens a file outside the project"() {
    await executeCommand("crewboard.editMemory");
    const { document } = vscode.window.activeTextEditor;
    assert.deepEqual([document.languageId, vscode.workspace.getWorkspaceFolder(document.uri)], ["markdown", undefined]);
  },
};

export async function run() {
  offerModel((asked) => answer(asked));
  for (const [name, test] of Object.entries(TESTS)) {
    console.log(name);
    await test();
  }
}
