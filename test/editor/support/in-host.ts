import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { buildExtension } from "./build.ts";
import {
  createProfile,
  desktopArguments,
  type EditorOptions,
  launchCodeServer,
  type Profile,
  usesCodeServer,
} from "./launch.ts";

/** Calls the `run()` that the module `suite` exports, inside the extension host, and rejects if it does. */
export async function runInHost(suite: string, given: EditorOptions): Promise<void> {
  const options = { ...given, developmentPath: given.developmentPath ?? (await buildExtension()) };
  // A module gets the `vscode` of the extension whose folder holds it.
  const bundle = join(options.developmentPath, "suite.cjs");
  await build({
    entryPoints: [suite],
    outfile: bundle,
    bundle: true,
    platform: "node",
    external: ["vscode"],
    loader: { ".md": "text" },
    logLevel: "error",
  });
  const profile = createProfile(options);
  try {
    if (usesCodeServer()) return await runInCodeServer(bundle, options, profile);
    // runTests adds to this process's environment, so what is not wanted must be unset by name.
    const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    await runTests({
      extensionDevelopmentPath: options.developmentPath,
      extensionTestsPath: bundle,
      extensionTestsEnv: { ...unset, ...profile.env },
      launchArgs: desktopArguments(options, profile),
    });
  } finally {
    profile.remove();
  }
}

async function runInCodeServer(bundle: string, options: EditorOptions, profile: Profile) {
  const { page, load, close } = await launchCodeServer(options, profile);
  try {
    const log: string[] = [];
    await page.exposeFunction("codeAutomationLog", (_type: string, args: unknown[]) => log.push(args.join(" ")));
    await page.addInitScript("window.codeAutomationExit = (code) => { window.suiteExit = { code }; }");
    await load(bundle);
    const outcome = await page
      .waitForFunction("window.suiteExit", undefined, { timeout: 150_000, polling: 200 })
      .then(async (exit) => ((await exit.jsonValue()).code === 0 ? "passed" : "failed"))
      .catch(() => "did not end");
    if (outcome !== "passed") throw new Error(`The in-host suite ${outcome}:\n${log.join("\n")}`);
  } finally {
    await close();
  }
}
