// `npm start -- [--terminal] [--no-pauses]`: the demo, on a temporary copy of examples/notes.
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { findCodeServer, profileFlags, startCodeServerWithLogin } from "./code-server.mjs";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { findProgram, root, run } from "./programs.mjs";
import { installPrograms, TO_RUN } from "./system-programs.mjs";
import { packExtension, stageExtension } from "./vsix.mjs";

const REQUEST = "Let users tag notes and filter by tag";
const RECORDING = join(root, "examples", "notes.replay.jsonl");

/** Gives the path of a copy of the recording in which every reply comes at once. */
function writeRecordingWithoutPauses(folder) {
  const steps = readFileSync(RECORDING, "utf8").trim().split("\n");
  const path = join(folder, "replay.jsonl");
  writeFileSync(path, steps.map((step) => JSON.stringify({ ...JSON.parse(step), ms: 0 })).join("\n"));
  return path;
}

/** The one setting, which is also a flag of the command line, that says where replies come from. */
function replies(recording) {
  if (process.env.ANTHROPIC_API_KEY) return ["provider", "anthropic"];
  if (process.env.OPENAI_API_KEY) return ["provider", "openai"];
  return ["replay", recording];
}

function createDemo() {
  const work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-demo-")));
  const project = join(work, "notes");
  cpSync(join(root, "examples", "notes"), project, { recursive: true });
  installPackages(project);
  return { work, project, env: { ...process.env, CREWBOARD_HOME: join(work, "runs") } };
}

function inTerminal({ project, env }, [name, value]) {
  // Built inside the checkout, since the command line finds ripgrep in node_modules.
  const dist = join(root, ".cache", "demo");
  run(process.execPath, ["esbuild.mjs", "--outdir", dist]);
  const crewboard = (...args) => run(process.execPath, [join(dist, "cli.js"), ...args], { cwd: project, env });
  crewboard("run", REQUEST, `--${name}`, value, ...(process.stdin.isTTY ? [] : ["--yes", "--apply"]));
  if (process.stdin.isTTY) crewboard("review");
}

async function inEditor({ work, project, env }, [name, value], { desktop, codeServer }) {
  const [extension, vsix, profile] = ["extension", "crewboard.vsix", "profile"].map((name) => join(work, name));
  stageExtension(extension);
  packExtension(extension, vsix);
  mkdirSync(join(profile, "User"), { recursive: true });
  const settings = {
    [`crewboard.${name}`]: value,
    "chat.disableAIFeatures": true,
    "security.workspace.trust.enabled": false,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
  };
  writeFileSync(join(profile, "User", "settings.json"), JSON.stringify(settings, null, 2));

  const advice = `Press F1, run "Crewboard: Build a Feature" and ask: ${REQUEST}`;
  if (desktop) {
    run(desktop, [...profileFlags(profile), "--install-extension", vsix], { env });
    run(desktop, [...profileFlags(profile), project], { env });
    return console.log(advice);
  }
  const server = await startCodeServerWithLogin({
    program: codeServer,
    profile,
    vsix,
    env,
    flags: ["--disable-workspace-trust"],
  });
  console.log(`\nOpen ${server.address}/?folder=${encodeURIComponent(project)}`);
  console.log(`Its password, for this time only: ${server.password}\n${advice}\nCtrl+C stops the editor.`);
  await Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
  await server.stop();
}

function findEditor() {
  const desktop = findProgram("code");
  const codeServer = desktop ? undefined : findCodeServer();
  if (desktop || codeServer) return { desktop, codeServer };
  console.log("Neither `code` nor `code-server` is on PATH, so the demo runs in this terminal.");
  return undefined;
}

await main(async () => {
  const { values } = parseArgs({ options: { terminal: { type: "boolean" }, "no-pauses": { type: "boolean" } } });
  installPackages();
  installPrograms(TO_RUN);
  const editor = values.terminal ? undefined : findEditor();
  const demo = createDemo();
  const source = replies(values["no-pauses"] ? writeRecordingWithoutPauses(demo.work) : RECORDING);
  console.log(
    source[0] === "replay"
      ? "No API key is set, so this is a replay: the model's replies are recorded, and the tools, sandbox, checks and review are real."
      : `This run is live, and billed to your ${source[1].toUpperCase()}_API_KEY.`,
  );
  await (editor ? inEditor(demo, source, editor) : inTerminal(demo, source));
  console.log(`\nTo try the app with what you accepted, run \`npm start\` in ${demo.project}`);
});
