import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The packages whose programs are copied into a build. */
const COPIED = ["node_modules/@vscode/ripgrep", "node_modules/@anthropic-ai/sandbox-runtime"];

const PREFACE = `Crewboard includes the software below.
The program bin/rg is ripgrep, copyright Andrew Gallant, under the MIT licence or the Unlicense. It includes PCRE2,
copyright the University of Cambridge and Zoltan Herczeg, under the BSD licence.`;

/** The licence of every package that esbuild's `metafiles` show to be in a bundle. */
export function thirdPartyNotices(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = new Set([...new Set([...COPIED, ...folders])].map(notice).sort());
  return `${[PREFACE, ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function notice(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
}
