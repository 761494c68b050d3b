import * as fs from "node:fs";
import { join } from "node:path";
import { decide } from "../../src/proposal/decide";
import { readProposal } from "../../src/proposal/read";
import { Settings } from "../../src/run/schema/settings";
import { fold, initialState } from "../../src/run/state/fold";
import { fingerprint, fixture, put, type Tree } from "../workspace/fixture";

/** Numbered lines, far enough apart for each change to be its own hunk. `changes` replace lines by number. */
export function numbered(changes: Record<number, string> = {}, count = 9) {
  return Array.from({ length: count }, (_, at) => changes[at + 1] ?? `line ${at + 1}\n`).join("");
}

/** Every file, link and folder with its bytes and permissions. */
export function contents(folder: string) {
  return Object.fromEntries(
    Object.entries(fingerprint(folder)).map(([path, entry]) => [path, entry.replace(/^(\d+) [\d.]+ /, "$1 ")]),
  );
}

/** A project, and a run whose agents made `work` in their copy: files to write, or a shell script. */
export async function proposed(files: Tree, work: Tree | string, setup = "") {
  const project = fixture(files);
  if (setup) project.sh(setup);
  const { workspace, snapshot, copy } = await project.start();
  const { folder } = project;
  const { objects } = workspace;
  const started = { run: "run", folder, request: "Add tags", images: [], settings: Settings.parse({}), roles: [] };
  const state = initialState({ type: "run_started", seq: 1, at: 0, ...started });
  state.status = "ready";
  const events = [];
  const unsaved = new Map<string, Uint8Array>();
  const buffers = {
    unsaved: async () => new Map(unsaved),
    async replace(path, expected, next) {
      return Buffer.compare(unsaved.get(path), expected) === 0 && Boolean(unsaved.set(path, next));
    },
  };
  function record(event) {
    events.push(event);
    fold(state, { ...JSON.parse(JSON.stringify(event)), seq: state.seq + 1, at: 0 });
  }
  const context = {
    folder,
    prefix: "",
    env: project.env,
    objects,
    buffers,
    state,
    record,
    findProtection: () => undefined,
  };

  /** Opens a new revision: `work` done on top of `from`. */
  async function revise(base, from, more: Tree | string) {
    await copy.moveTo(from.commit, from.commit);
    if (typeof more === "string") project.sh(more, copy.root);
    else put(copy.root, more);
    const changes = await copy.capture();
    const head = await objects.commit(from.commit, new Map(changes.map(({ path, after }) => [path, after])));
    Object.assign(state, { base, head });
    state.revisions.push({ number: state.revisions.length + 1, base, head });
  }
  await revise(snapshot.version, snapshot.version, work);

  const proposal = () => readProposal(context);
  const ids = async (path?: string) =>
    (await proposal()).files.flatMap((file) => (path && file.path !== path ? [] : file.hunks.map(({ id }) => id)));
  return {
    ...project,
    workspace,
    objects,
    copy,
    state,
    context,
    events,
    unsaved,
    revise,
    proposal,
    ids,
    acceptAll: async () => decide(context, { accept: await ids() }),
    read: (path: string) => fs.readFileSync(join(folder, path), "latin1"),
    write: (tree: Tree) => put(folder, tree),
    review(...fixes: [path: string, old_text: string, new_text: string][]) {
      const findings = fixes.map(([path, old_text, new_text]) => ({
        path,
        severity: "suggestion",
        message: "",
        fix: { old_text, new_text },
      }));
      record({
        type: "review_submitted",
        tree: state.head.tree,
        review: { approved: true, score: 9, summary: "", findings, requirements: [] },
      });
    },
    async textIn({ commit }, path: string) {
      const file = (await objects.find(commit, [path])).get(path);
      return file && Buffer.from((await objects.readBlobs([file.blob]))[0]).toString();
    },
  };
}
