import type { Flag } from "../run/schema/verdicts";
import { decode } from "../text/encoding";
import { findReservedName } from "../workspace/paths";
import type { Change, Objects } from "../workspace/workspace";
import { forEachYielding } from "../workspace/yielding";
import { loadContents } from "./content";
import { findExposedSecrets, isIgnoreFile, type SecretFiles } from "./risks/ignore-rules";
import { findDestructiveStatements, isMigration } from "./risks/migrations";

const SHOWN_STATEMENTS = 3;
const SHOWN_CHARACTERS = 100;

/** Each pattern is matched against the end of a path, from the start of a name. */
const SELF_RUNNING = Object.entries({
  "The editor can run what this file names, some of it as soon as the folder opens.":
    /\.vscode\/(tasks|settings|launch)\.json|[^/]+\.code-workspace|\.idea\/.+\.xml|\.zed\/.+\.json|\.(exrc|nvim\.lua|dir-locals\.el)/,
  "Editors and agents start the programs that this file names.":
    /\.?mcp\.json|\.(claude|gemini)\/(settings[^/]*\.json|hooks\/.+)|\.codex\/config\.toml|\.cursor\/hooks\.json|\.(github|clinerules)\/hooks\/.+/,
  "Git runs or obeys this by itself, on a commit, a checkout or a push.":
    /\.(husky|githooks|hooks)\/.+|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.lintstagedrc[^/]*|lint-staged\.config\.\w+|\.gitmodules/,
  "Continuous integration runs this by itself, with the repository's secrets.":
    /\.(github|gitea|forgejo)\/(workflows|actions)\/.+|\.(circleci|buildkite|woodpecker|ci)\/.+|(\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|cloudbuild)\.ya?ml|Jenkinsfile/,
  "A shell can run this by itself on entering the folder.": /\.envrc|\.?mise(\.local)?\.toml|\.(bashrc|zshrc|profile)/,
  "This runs when the folder is opened in a container.": /\.devcontainer(\.json|\/.+)|\.gitpod\.ya?ml/,
  "A package manager or build tool runs or obeys this by itself.":
    /\.npmrc|\.yarnrc(\.yml)?|\.yarn\/(plugins|releases)\/.+|\.pnpmfile\.[cm]js|binding\.gyp|setup\.py|sitecustomize\.py|build\.rs|\.cargo\/config(\.toml)?|gradle-wrapper\.\w+/,
}).map(([message, { source }]) => ({ message, pattern: new RegExp(`(^|/)(${source})$`, "i") }));

const MANIFEST = /(^|\/)(package|composer)\.json$/;
const INSTALL_SCRIPT = /^((pre|post)?(install|prepare)|prepublish|dependencies|(pre|post)-.+)$/;
const HOOK_FIELDS = ["husky", "simple-git-hooks", "lint-staged"];

/** What a manifest runs unasked, by name. */
function readAutomaticScripts(text: string): Map<string, string> {
  try {
    const manifest: Record<string, object | undefined> = JSON.parse(text);
    const scripts = Object.entries(manifest.scripts ?? {}).filter(([name]) => INSTALL_SCRIPT.test(name));
    const hooks = Object.entries(manifest).filter(([name]) => HOOK_FIELDS.includes(name));
    return new Map([...scripts, ...hooks].map(([name, value]) => [name, JSON.stringify(value)]));
  } catch {
    // No package manager runs a manifest that does not parse.
    return new Map();
  }
}

function formatStatements(statements: string[]): string {
  const shown = statements
    .slice(0, SHOWN_STATEMENTS)
    .map((text) => (text.length > SHOWN_CHARACTERS ? `${[...text].slice(0, SHOWN_CHARACTERS).join("")}…` : text));
  const more = statements.length - shown.length;
  return shown.join(" · ") + (more > 0 ? ` and ${more} more` : "");
}

function findFileFlags({ path, before, after }: Change, old: string, next: string): Flag[] {
  const flags: Flag[] = [];
  if (isMigration(path)) {
    const known = new Set(findDestructiveStatements(path, old));
    const steps = findDestructiveStatements(path, next).filter((step) => !known.has(step));
    if (steps.length > 0)
      flags.push({
        path,
        kind: "data_loss",
        message: `This migration drops or rewrites data: ${formatStatements(steps)}`,
      });
    if (before && before.blob !== after?.blob) {
      const message = `An existing migration is ${after ? "edited" : "removed"}. A database that has run it will not follow.`;
      flags.push({ path, kind: "edited_migration", message });
    }
  }
  const reserved = !before && findReservedName(path);
  if (reserved) {
    const message = `Windows cannot have a file or folder named "${reserved}", so git could not check the project out there.`;
    flags.push({ path, kind: "reserved_name", message });
  }
  if (MANIFEST.test(path)) {
    const known = readAutomaticScripts(old);
    const scripts = [...readAutomaticScripts(next)].filter(([name, value]) => known.get(name) !== value);
    const message = `This runs by itself on an install or a commit: ${formatStatements(scripts.map((script) => script.join(": ")))}`;
    if (scripts.length > 0) flags.push({ path, kind: "runs_by_itself", message });
  }
  const message = after && SELF_RUNNING.find(({ pattern }) => pattern.test(path))?.message;
  return message ? [...flags, { path, kind: "runs_by_itself", message }] : flags;
}

/** What deserves a second look between two commits. */
export async function findFlags(objects: Objects, base: string, head: string, project: SecretFiles): Promise<Flag[]> {
  const changes = await objects.changes(base, head);
  const read = new Set(changes.filter(({ path }) => isMigration(path) || MANIFEST.test(path)));
  const getContent = await loadContents(
    objects,
    [...read].flatMap(({ before, after }) => [before, after]),
  );
  const flags: Flag[] = [];
  await forEachYielding(changes, (change) => {
    const getText = (file: Change["before"]): string => {
      const content = read.has(change) && getContent(file);
      return (content && decode(content.bytes)) || "";
    };
    flags.push(...findFileFlags(change, getText(change.before), getText(change.after)));
  });
  const ignoreFiles = changes.map(({ path }) => path).filter(isIgnoreFile);
  return [...flags, ...(await findExposedSecrets(objects, { base, head }, ignoreFiles, project))];
}
