import type { Detector, Findings, Folder } from "./recipe";

const REQUIREMENTS = /^requirements([-_]\w+)?\.txt$/;
const MANIFESTS = ["pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini"];
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;

interface Runner {
  /** The command that starts Python with the project's packages. */
  python: string;
  setup?: Findings["setup"];
}

function chooseRunner(folder: Folder, requirements: string[]): Runner {
  const isDone = folder.hasInstalled(".venv") || folder.hasInstalled("venv");
  if (folder.files.includes("uv.lock") && folder.hasProgram("uv"))
    return {
      python: "uv run --no-sync python",
      setup: { command: "uv sync", inputs: ["**/pyproject.toml", "uv.lock"], isDone },
    };
  if (folder.files.includes("poetry.lock") && folder.hasProgram("poetry")) {
    const command = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install";
    return { python: "poetry run python", setup: { command, inputs: ["pyproject.toml", "poetry.lock"], isDone } };
  }
  // Without a virtual environment the packages are the user's own, which commands cannot add to.
  if (!isDone) return { python: folder.hasProgram("python3") ? "python3" : "python" };
  const command = `python -m pip install ${requirements.map((file) => `-r ${file}`).join(" ")}`;
  return { python: "python", setup: requirements.length > 0 ? { command, inputs: requirements, isDone } : undefined };
}

export const detectPython: Detector = async (folder) => {
  const requirements = folder.files.filter((path) => REQUIREMENTS.test(path));
  const manifests = [...MANIFESTS.filter((file) => folder.files.includes(file)), ...requirements];
  const isDjango = folder.files.includes("manage.py");
  if (manifests.length === 0 && !isDjango) return undefined;

  const { python, setup } = chooseRunner(folder, requirements);
  const texts = await Promise.all(manifests.map(folder.read));
  const usesPytest =
    texts.some((text) => /\bpytest\b/.test(text)) || folder.files.some((path) => /(^|\/)conftest\.py$/.test(path));
  const tests = folder.files.filter((path) => TEST_FILE.test(path));
  const usesUnittest = !usesPytest && tests[0] !== undefined && /\bunittest\b/.test(await folder.read(tests[0]));
  const inPackage =
    !folder.files.some((path) => path.startsWith("tests/")) || folder.files.includes("tests/__init__.py");

  let check = `${python} -m pytest`;
  if (isDjango && !usesPytest) check = `${python} manage.py test`;
  else if (usesUnittest) check = `${python} -m unittest discover${inPackage ? "" : " -s tests"}`;
  return {
    checks: tests.length > 0 ? [check] : [],
    start: isDjango ? `${python} manage.py runserver` : undefined,
    setup,
  };
};
