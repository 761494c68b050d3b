// A throwaway project and a scripted model, for tests of the engine in this process or of the built command line.
import { expect, onTestFinished, vi } from "vitest";
import { openAsks } from "../../src/run/state/queries";
import { buildBundles, DIST } from "./build";
import { startFakeAnthropic } from "./fake-anthropic.mjs";
import { projectFolder } from "./project-folder.mjs";
import { finish, plan, script, task, write } from "./script.mjs";

/** A task that owns the folder of its name, and the steps that build it. */
export const part = (id, more?) => task(id, "backend", [`${id}/**`], more);
export const builds = (id) => [write(`${id}/index.js`, `${id}\n`), finish(`Built ${id}.`)];
export const ONE_TASK = { planner: [plan([part("api")])], api: builds("api") };

export const eventually = (holds) => vi.waitUntil(holds, { timeout: 90_000, interval: 15 });
export const statuses = ({ state }) => Object.fromEntries(state.tasks.map(({ spec, status }) => [spec.id, status]));
export const eventsOf = (run, type) => [...run.events()].filter((event) => event.type === type);

/** Answers each ask of a run that is driven here with what `answerTo` gives. Gives the list of the asks so far. */
export function answering(run, answerTo) {
  const asks = [];
  run.subscribe({
    onEvent({ type, ask }) {
      if (type !== "asked") return;
      asks.push(ask);
      const answer = ask.kind === "plan" ? "Approve" : answerTo(ask);
      if (answer) void run.steer({ type: "answer", id: ask.id, answer });
    },
  });
  return asks;
}

export const nextAsk = (run, kind) => eventually(() => openAsks(run.state).find((ask) => ask.kind === kind));

/** `parts` is a script, or one function for every request. The test fails if a request breaks the API's rules. */
export async function project(parts, files = { "README.md": "A shop.\n" }) {
  await buildBundles();
  const fake = await startFakeAnthropic(typeof parts === "function" ? parts : script(parts));
  const place = projectFolder(DIST, files, fake.env);
  const runs = [];
  onTestFinished(async () => {
    await Promise.all(runs.filter((run) => run.driver() === "here").map((run) => run.stop()));
    await place.remove();
    await fake.close();
    expect(fake.problems).toEqual([]);
  });

  const engine = async (host = {}) =>
    (await import("../../src/engine/index")).openProject({ folder: place.folder, env: place.env, ...host });
  const watched = (run) => runs[runs.push(run) - 1];
  const create = async (settings = {}, wish = {}) =>
    watched(await (await engine()).create({ request: "Add tags", ...wish }, { unattended: true, ...settings }));
  return {
    ...place,
    fake,
    engine,
    create,
    open: async (id?) => watched(await (await engine()).open(id)),
    /** Creates a run that nobody attends, and drives it until it ends. */
    async run(settings = {}, wish = {}) {
      const run = await create(settings, wish);
      await run.drive();
      return run;
    },
    /** Every tool result that an agent was sent, in order. */
    results: (agent) => fake.from(agent).flatMap(({ results }) => results),
  };
}

export const resume = (run, settings = {}) => run.drive({ settings: { unattended: true, ...settings } });

export async function hunksOf(run, path?) {
  const { files } = await run.proposal();
  return files.filter((file) => !path || file.path === path).flatMap(({ hunks }) => hunks.map(({ id }) => id));
}

export const acceptAll = async (run) => run.decide({ accept: await hunksOf(run) });
export const proposed = async (run, path) => Buffer.from((await run.read("head", path)) ?? "").toString();

/** Matchers for a tool result. */
export const refused = (pattern) => ({ failed: true, text: expect.stringMatching(pattern) });
export const gave = (pattern = /./) => ({ failed: false, text: expect.stringMatching(pattern) });
