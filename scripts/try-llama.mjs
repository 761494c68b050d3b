// Runs the command line against a real llama.cpp server with a tiny model. It builds no feature: it shows that the wire
// works, and that a weak model ends in a clear stop. Needs micromamba and Python 3, unless both llama-server is on PATH
// and a GGUF file is given: node scripts/try-llama.mjs [MODEL.gguf]
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { main } from "./main.mjs";
import { findProgram, fromCondaForge, root, run } from "./programs.mjs";

const cache = join(root, ".cache", "try-llama");
const PYTHON_PACKAGES = ["gguf==0.19.0", "huggingface_hub==2.8.0", "ml_dtypes==0.7.0", "safetensors==0.8.0"];

/** The tiny model's own template leaves tools out. This one shows it some calls before each reply, to imitate. */
const TEMPLATE_WITH_CALLS = `
{%- for message in messages -%}
<|im_start|>{{ "user" if message.role == "tool" else message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] -%}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{%- endfor -%}
<|im_end|>
{% if tools and message.role == "user" and loop.index <= 2 -%}
{%- for path in ["notes.js", "README.md", "notes.js"] -%}
<|im_start|>assistant
<tool_call>{"name": "read_file", "arguments": {"path": "{{ path }}"}}</tool_call><|im_end|>
<|im_start|>user
Read the next file.<|im_end|>
{% endfor -%}
{%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}
<|im_start|>assistant
{% endif -%}`;

const TRIALS = [
  {
    name: "A context that is too small",
    contextTokens: 512,
    check: ({ stop }) => assert.match(stop.message, /too long.*--ctx-size/),
  },
  {
    name: "A weak model",
    contextTokens: 8192,
    check: ({ streams }) =>
      assert.ok(
        streams.some(({ chunks }) => chunks > 3),
        "No reply came in pieces.",
      ),
  },
  {
    name: "Tool calls",
    contextTokens: 8192,
    template: TEMPLATE_WITH_CALLS,
    check: ({ calls }) => assert.ok(calls.length > 0, "The model made no tool call."),
  },
];

function tinyModel() {
  const file = join(cache, "smollm2-135m-instruct.gguf");
  if (existsSync(file)) return file;
  const environment = join(cache, "python");
  run(findProgram("python3") ?? "python", ["-m", "venv", environment]);
  const python = findProgram("python", [join(environment, "bin"), join(environment, "Scripts")]);
  run(python, ["-m", "pip", "install", "--quiet", ...PYTHON_PACKAGES]);
  run(python, ["scripts/smollm-to-gguf.py", `${file}.part`]);
  renameSync(`${file}.part`, file);
  return file;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function startServer(program, args) {
  const reserved = createServer();
  const port = await listen(reserved);
  await once(reserved.close(), "close");
  const options = { env: {}, stdio: ["ignore", "ignore", "pipe"] };
  const child = spawn(program, [...args, "--host", "127.0.0.1", "--port", String(port)], options);
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (data) => {
    log = (log + data).slice(-2000);
  });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`llama-server did not start:\n${log}`);
    await sleep(200);
  }
  return { url, stop: () => child.kill() && exited };
}

/** Passes requests on unchanged, and notes what the server itself said about each reply. */
async function startTap(target) {
  const streams = [];
  const server = createServer((incoming, outgoing) => {
    const onward = request(target + incoming.url, { method: incoming.method, headers: incoming.headers }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
      if (reply.statusCode !== 200) return;
      const stream = { chunks: 0, tokens: 0 };
      streams.push(stream);
      createInterface({ input: reply }).on("line", (line) => {
        if (!line.startsWith("data: {")) return;
        stream.chunks++;
        stream.tokens = JSON.parse(line.slice("data: ".length)).usage?.total_tokens ?? stream.tokens;
      });
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, streams, stop: () => server.close() };
}

function runCrewboard(folder, url) {
  const project = join(folder, "project");
  mkdirSync(project);
  writeFileSync(join(project, "notes.js"), "export const notes = [];\n");
  writeFileSync(join(project, "README.md"), "# Notes\n");
  const settings = join(folder, "settings.json");
  const brief = { max_output_tokens: 64 };
  writeFileSync(
    settings,
    JSON.stringify({
      provider: "llama.cpp",
      models: { strong: brief, standard: brief, cheap: brief, fallback: brief },
    }),
  );
  const args = ["run", "Add tags to notes", "--yes", "--json", "--max-steps", "8", "--settings", settings];
  const model = ["--provider", "llama.cpp", "--base-url", `${url}/v1`];
  const options = { cwd: project, env: { PATH: process.env.PATH, HOME: folder, CREWBOARD_HOME: join(folder, "home") } };
  return new Promise((done) =>
    execFile(process.execPath, [join(cache, "dist", "cli.js"), ...args, ...model], options, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

function judge(trial, { code, stdout, stderr }, streams) {
  const events = stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const stop = events.findLast((event) => event.stop)?.stop;
  const requests = events.filter((event) => event.type === "model_called");
  const calls = requests.flatMap(({ reply }) => reply?.calls ?? []);
  const sum = (field) => requests.reduce((total, { usage }) => total + usage[field], 0);
  console.log(`\n${trial.name}: exit code ${code}, stop "${stop?.name}": ${stop?.message}`);
  console.log(
    `  ${streams.length} replies in ${streams.reduce((total, { chunks }) => total + chunks, 0)} chunks, ${calls.length} tool calls`,
  );
  console.log(`  tokens: ${sum("input")} in, ${sum("cache_read")} from the cache, ${sum("output")} out`);

  assert.ok(
    stop && stop.name !== "crashed" && [1, 3].includes(code),
    `The run did not end in a clear stop:\n${stderr}`,
  );
  const recorded = requests.map(({ usage }) => usage.input + usage.cache_read + usage.output);
  assert.deepEqual(
    recorded,
    streams.map(({ tokens }) => tokens),
    "The recorded usage is not the server's.",
  );
  trial.check({ stop, streams, calls });
}

await main(async () => {
  const program = findProgram("llama-server") ?? fromCondaForge("llama.cpp", "llama-server");
  if (!program) throw new Error("Put llama-server on PATH, or install micromamba, which can fetch it.");
  mkdirSync(cache, { recursive: true });
  const model = process.argv[2] ? resolve(process.argv[2]) : tinyModel();
  run(process.execPath, ["esbuild.mjs", "--outdir", join(cache, "dist"), "--only", "cli", "--only", "broker"]);

  for (const trial of TRIALS) {
    const server = await startServer(program, [
      "--model",
      model,
      "--ctx-size",
      String(trial.contextTokens),
      "--threads",
      "1",
      "--parallel",
      "1",
      "--temp",
      "0",
      ...(trial.template ? ["--jinja", "--chat-template", trial.template] : []),
    ]);
    const tap = await startTap(server.url);
    const folder = mkdtempSync(join(tmpdir(), "try-llama-"));
    try {
      judge(trial, await runCrewboard(folder, tap.url), tap.streams);
    } finally {
      tap.stop();
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    }
  }
});
