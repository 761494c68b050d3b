// The hidden tests use a project from outside, by HTTP, in a browser or as a command. They are never copied into it.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bareEnvironment, openPage, startApp, until } from "./app.mjs";

/** Yields `{ name, passed, error? }` for each test of a case. `original` holds the project as it was before. */
export async function* hiddenTests({ project, tests }, places) {
  for (const [name, test] of Object.entries(tests)) {
    const error = await withContext(project, places, test).then(
      () => undefined,
      (thrown) => thrown.message.slice(0, 2000),
    );
    yield { name, passed: error === undefined, error };
  }
}

async function withContext(project, { folder, original, browser }, test) {
  const data = mkdtempSync(join(tmpdir(), "crewboard-data-"));
  const dataFile = join(data, "data");
  // The notes app puts its samples only into a database file that it creates.
  if (project.emptyData) writeFileSync(dataFile, "");
  const endings = [];

  const serveFrom = async (from) => {
    const app = await startApp(project, from, dataFile);
    endings.push(app.stop);
    return app;
  };
  try {
    await test({
      folder,
      original,
      dataFile,
      until,
      serve: () => serveFrom(folder),
      /** Lets `use` put data in through the app as it was before the change. */
      async serveOriginal(use) {
        const app = await serveFrom(original);
        return use(app).finally(app.stop);
      },
      async open(app) {
        const page = await openPage(browser, app.address);
        endings.push(() => page.close());
        return page;
      },
      node: (...args) =>
        spawnSync(process.execPath, args, { cwd: folder, env: bareEnvironment, encoding: "utf8", timeout: 30_000 }),
      storedData: () =>
        readdirSync(data, { withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map(({ name }) => readFileSync(join(data, name), "latin1"))
          .join(""),
    });
  } finally {
    await Promise.all(endings.map((end) => end()));
    rmSync(data, { recursive: true, force: true });
  }
}
