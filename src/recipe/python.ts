import { findHolder, findWayUp } from "./folders";
import { afterStep, type Detector, type Findings, type Folder } from "./recipe";

const REQUIREMENTS = /^requirements([-_]\w+)?\.txt$/;
const ENVIRONMENTS = [".venv", "venv"];
const PACKAGE_FILES = ["pyproject.toml", "setup.py", "setup.cfg"];
const MANIFESTS = [...PACKAGE_FILES, "tox.ini", "pytest.ini"];
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;
const APP_FILE = /^(src\/)?(\w+\/)?(main|app|server)\.py$/;

interface Runner {
  /** The command that starts Python with the project's packages. */
  python: string;
  setup?: Findings["setup"];
}

async function isPackage({ read }: Folder): Promise<boolean> {
  return /\bsetup\(/.test(await read("setup.py")) || /^\s*\[build-system\]/m.test(await read("pyproject.toml"));
}

/** An environment that uv made has no pip. */
function findInstaller(folder: Folder): string | undefined {
  const launchers = ENVIRONMENTS.flatMap((name) => [`${name}/bin/pip`, `${name}/Scripts/pip.exe`]);
  if ([folder, ...folder.parents].some(({ hasInstalled }) => launchers.some(hasInstalled))) return "python -m pip";
  return folder.hasProgram("uv") ? "uv pip" : undefined;
}

async function findPipSetup(folder: Folder, requirements: string[]): Promise<Findings["setup"]> {
  const installer = findInstaller(folder);
  if (!installer) return undefined;
  if (requirements.length > 0) {
    const command = `${installer} install ${requirements.map((file) => `-r ${file}`).join(" ")}`;
    return { command, inputs: requirements, isDone: true };
  }
  if (!(await isPackage(folder))) return undefined;
  return { command: `${installer} install -e .`, inputs: PACKAGE_FILES, isDone: true };
}

async function chooseRunner(folder: Folder, requirements: string[]): Promise<Runner> {
  const isDone = [folder, ...folder.parents].some(({ hasInstalled }) => ENVIRONMENTS.some(hasInstalled));
  const uvRoot = findHolder(folder, "uv.lock");
  if (uvRoot && folder.hasProgram("uv")) {
    const inputs = ["**/pyproject.toml", `${findWayUp(folder, uvRoot)}uv.lock`];
    // A workspace has one environment, from which a plain sync would remove the other members' packages.
    return { python: "uv run --no-sync python", setup: { command: "uv sync --all-packages", inputs, isDone } };
  }
  if (folder.files.includes("poetry.lock") && folder.hasProgram("poetry")) {
    const command = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install";
    return { python: "poetry run python", setup: { command, inputs: ["pyproject.toml", "poetry.lock"], isDone } };
  }
  // Without a virtual environment the packages are the user's own, which commands cannot add to.
  if (!isDone) return { python: folder.hasProgram("python3") ? "python3" : "python" };
  return { python: "python", setup: await findPipSetup(folder, requirements) };
}

/** Those in a folder with a manifest of its own are run from there, unless this folder sets pytest up for them. */
function listTests({ files }: Folder, namesPytest: boolean): string[] {
  const parts = namesPytest
    ? []
    : files.flatMap((path) => /^([^/]+\/)(pyproject\.toml|manage\.py)$/.exec(path)?.[1] ?? []);
  return files.filter((path) => TEST_FILE.test(path) && !parts.some((part) => path.startsWith(part)));
}

/** The arguments for Python that serve a FastAPI or Flask app. */
async function findServer(folder: Folder, hasFastApiCommand: boolean): Promise<string | undefined> {
  for (const path of folder.files.filter((file) => APP_FILE.test(file))) {
    const [, name, framework] = /^(\w+)(?::.*)? = (FastAPI|Flask)\(/m.exec(await folder.read(path)) ?? [];
    const app = `${path.slice(0, -".py".length).replaceAll("/", ".")}:${name}`;
    if (framework === "Flask") return `-m flask --app ${app} run`;
    if (framework) return hasFastApiCommand ? `-m fastapi dev ${path}` : `-m uvicorn ${app}`;
  }
  // This file names an app that a factory makes.
  return folder.files.includes(".flaskenv") ? "-m flask run" : undefined;
}

/** With such a storage, no page of a Django app can be rendered in a test until the static files are collected. */
async function needsStaticManifest({ files, read }: Folder): Promise<boolean> {
  const settings = files.filter((path) => /(^|\/)settings(\/(base|common|tests?))?\.py$/.test(path));
  return (await Promise.all(settings.map(read))).some((text) => /^[^#\n]*ManifestStaticFilesStorage/m.test(text));
}

/** The variables that the project's own script sets for pytest, as they stand before a command. */
async function findTestVariables({ read }: Folder): Promise<string> {
  const scripts = await Promise.all(["scripts/test.sh", "scripts/test", "Makefile"].map(read));
  return /^[ \t@]*((?:[A-Z][A-Z\d_]*=[\w./-]+ )+).*\bpytest\b/m.exec(scripts.join("\n"))?.[1] ?? "";
}

export const detectPython: Detector = async (folder) => {
  const requirements = folder.files.filter((path) => REQUIREMENTS.test(path));
  const manifests = [...MANIFESTS.filter((file) => folder.files.includes(file)), ...requirements];
  const isDjango = folder.files.includes("manage.py");
  if (manifests.length === 0 && !isDjango) return undefined;

  const { python, setup } = await chooseRunner(folder, requirements);
  const texts = await Promise.all(manifests.map(folder.read));
  const namesPytest = texts.some((text) => /\bpytest\b/.test(text));
  const usesPytest = namesPytest || folder.files.some((path) => /(^|\/)conftest\.py$/.test(path));
  const tests = listTests(folder, namesPytest);
  // Django makes a database of its own for tests.
  if (isDjango) {
    const collect = (await needsStaticManifest(folder)) ? `${python} manage.py collectstatic --noinput -v 0 && ` : "";
    const check = collect + (usesPytest ? `${python} -m pytest` : `${python} manage.py test`);
    const start = afterStep(`${python} manage.py migrate`, `${python} manage.py runserver`);
    return { checks: tests.length > 0 ? [check] : [], start, setup };
  }

  const usesUnittest = !usesPytest && tests[0] !== undefined && /\bunittest\b/.test(await folder.read(tests[0]));
  const inPackage =
    !folder.files.some((path) => path.startsWith("tests/")) || folder.files.includes("tests/__init__.py");
  const check = usesUnittest ? `-m unittest discover${inPackage ? "" : " -s tests"}` : "-m pytest";
  const migration =
    folder.database && folder.files.includes("alembic.ini") ? `${python} -m alembic upgrade head` : undefined;
  const server = await findServer(
    folder,
    texts.some((text) => text.includes("fastapi[standard")),
  );
  const variables = await findTestVariables(folder);
  return {
    checks: tests.length > 0 ? [afterStep(migration, `${variables}${python} ${check}`)] : [],
    start: server && afterStep(migration, `${python} ${server}`),
    setup,
  };
};
