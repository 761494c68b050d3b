import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { detectRecipe } from "../../src/recipe/detect";
import { matcher } from "../../src/run/glob";
import { fromRepositoryPath, toRepositoryPath } from "../../src/run/package-paths";
import { findLack, findRemedy } from "../../src/team/jobs/remedies";
import { workshop } from "../package/support.ts";
import { ONE_TASK, part, project } from "../support/project";
import { all, edit, finish, plan } from "../support/script.mjs";

const { folder } = workshop();
const manifest = (fields) => JSON.stringify(fields);

function detect(tree, prefix = "", root = "/nowhere") {
  const files = {
    list: async () => Object.keys(tree).map((path) => fromRepositoryPath(prefix, path)),
    read: async (path) => Buffer.from(tree[toRepositoryPath(prefix, path)]),
  };
  return detectRecipe({
    root,
    prefix,
    files,
    env: { PATH: "" },
    hasService: (name) => name === "postgres",
  });
}

test.each([
  [
    "a pnpm app, saved with a byte order mark",
    {
      "package.json": `\ufeff${manifest({ scripts: { test: "vitest", lint: "eslint .", dev: "vite" }, devDependencies: { vite: "1" } })}`,
      "pnpm-lock.yaml": "",
    },
    { checks: ["pnpm run lint", "pnpm test"], setup: "pnpm install", setup_done: undefined, starts: ["pnpm run dev"] },
  ],
  [
    "npm's placeholder",
    { "package.json": manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) },
    { checks: undefined },
  ],
  [
    "a damaged manifest",
    { "package.json": "[", Makefile: "build:\r\n\tcc\r\ntest: build\r\n" },
    { checks: ["make test"] },
  ],
  [
    "a backend and a frontend, with a database in compose",
    {
      "backend/pyproject.toml": 'dev = ["pytest"]',
      "backend/tests/test_a.py": "",
      "frontend/package.json": manifest({ scripts: { lint: "biome check", test: "playwright test" } }),
      "examples/package.json": manifest({ scripts: { test: "node --test" } }),
      "compose.yaml": "services:\n  db:\n    image: postgres:17\n  cache:\n    image: 'redis:7'\n  # image: mysql",
      ".github/workflows/test.yml":
        "jobs:\n  test:\n    steps:\n      - uses: actions/checkout\n      - run: bash scripts/test.sh",
    },
    {
      checks: ["cd frontend && npm run lint", "cd backend && python -m pytest"],
      services: ["postgres"],
      missingServices: ["redis"],
      ciCommands: ["bash scripts/test.sh"],
    },
  ],
  ["Django", { "manage.py": "", "shop/tests.py": "" }, { checks: ["python manage.py test"] }],
  [
    "Django with a manifest of static files",
    {
      "manage.py": "",
      "shop/tests.py": "",
      "shop/settings.py": "B = 'whitenoise.CompressedManifestStaticFilesStorage'",
    },
    { checks: ["python manage.py collectstatic --noinput -v 0 && python manage.py test"] },
  ],
  [
    "workspaces whose root only hands its scripts on, with Alembic",
    {
      "package.json": manifest({ workspaces: ["web"], scripts: { test: "bun run --filter web test" } }),
      "web/package.json": manifest({ scripts: { test: "bunx playwright test" } }),
      "pyproject.toml": "[tool.uv.workspace]",
      "api/pyproject.toml": "pytest",
      "api/alembic.ini": "",
      "api/scripts/test.sh": "set -e\nMODE=test coverage run -m pytest tests/\n",
      ...Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`.github/workflows/${n}.yml`, ""])),
      "api/app/main.py": "app = FastAPI()\r\n",
      "api/tests/test_a.py": "",
      "compose.yml": `image: postgres\r\n  - POSTGRES_DB=shop\r\n  POSTGRES_USER: '\${USER:-me}'\r\n`,
    },
    {
      checks: ["cd api && python -m alembic upgrade head && MODE=test python -m pytest"],
      starts: ["cd api && python -m alembic upgrade head && python -m uvicorn app.main:app"],
      env: { POSTGRES_DB: "shop", POSTGRES_USER: "me" },
    },
  ],
  [
    "Prisma, whose schema alone names the database",
    {
      "package.json": manifest({ scripts: { "test-unit": "vitest" }, devDependencies: { prisma: "6" } }),
      "prisma/schema.prisma": 'datasource db {\n  provider = "postgresql"\n}',
      "prisma/migrations/1/migration.sql": "",
    },
    { checks: ["npx prisma migrate deploy && npm run test-unit"], services: ["postgres"] },
  ],
  [
    "Go with plain migrations",
    { "go.mod": "", "db/migrations/1_a.up.sql": "", "compose.yml": "image: postgres" },
    { checks: [expect.stringMatching(/db\/migrations\/\*\.up\.sql \| psql .* && go test \S+ -p 1$/)] },
  ],
  [
    "Django, whose CI makes a folder for its tests",
    {
      "package.json": manifest({ scripts: { lint: "eslint ." } }),
      "manage.py": "",
      "shop/tests.py": "",
      ".github/workflows/main.yaml": [
        "jobs:",
        "  unit:",
        "    steps:",
        "      - run: pip install pytest",
        "      - working-directory: .",
        "        run: |",
        "          mkdir data # for sqlite",
        "          mkdir -p ~/.cache $OUT ../up && mkdir -p test tmp/mail",
        "          mkdir -m 700 keys; echo done",
        "      - run: cd docs && mkdir site",
        "      - { run: mkdir out, working-directory: docs }",
        "      - run: python manage.py test",
        "      - run: mkdir reports",
        "  release:",
        "    steps: [{ run: mkdir dist }]",
      ].join("\r\n"),
    },
    {
      checks: ["npm run lint", "mkdir -p data test tmp/mail && python manage.py test"],
      starts: [expect.stringMatching(/^mkdir -p data test tmp\/mail && python manage.py migrate/)],
    },
  ],
  ["Flask with a factory", { "requirements.txt": "flask", ".flaskenv": "" }, { starts: ["python -m flask run"] }],
  ["Go", { "go.mod": "", "cmd/api/main.go": "" }, { checks: ["go test ./..."], starts: ["go run ./cmd/api"] }],
  ["a Cargo workspace", { "Cargo.toml": "[workspace]", "core/Cargo.toml": "" }, { checks: ["cargo test --workspace"] }],
  ["Spring Boot", { "pom.xml": "spring-boot", mvnw: "" }, { checks: ["./mvnw -B -ntp test"] }],
])("the recipe of %s", async (_, tree, recipe) => {
  expect(await detect(tree)).toMatchObject(recipe);
});

function withEnvironment(launcher) {
  writeFileSync(join(folder(`${launcher}/.venv/bin`), launcher), "");
  return folder(launcher);
}

test("no setup counts on pip in an environment that has none", async () => {
  expect((await detect({ "requirements.txt": "flask" }, "", withEnvironment("python"))).setup).toBeUndefined();
});

test.each([
  ["setup.py", "setup(name='shop')", "python -m pip install -e ."],
  ["setup.py", "create_tables()", undefined],
  ["pyproject.toml", "[build-system]\r\n", "python -m pip install -e ."],
  ["pyproject.toml", "[tool.ruff]\n", undefined],
])("a virtual environment gets what a changed %s asks for, if that describes a package", async (file, text, setup) => {
  const recipe = await detect({ [file]: text }, "", withEnvironment("pip"));
  expect(recipe).toMatchObject({ setup, setup_done: setup });
  expect(matcher(recipe.setup_inputs ?? [])(file)).toBe(setup !== undefined);
});

test("a package is installed at its workspace's root, after which the siblings that it uses are built", async () => {
  const library = (name, dependencies = {}) =>
    manifest({ name, main: "./dist/index.js", scripts: { build: "tsc" }, dependencies });
  const tree = {
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages:\r\n  - apps/*\r\n  - 'libs/*'\r\n",
    "compose.yaml": "image: postgres",
    "other/compose.yaml": "image: redis",
    "apps/web/package.json": manifest({ scripts: { test: "vitest" }, dependencies: { ui: "workspace:*" } }),
    "libs/a ui/package.json": library("ui", { core: "workspace:*" }),
    "libs/core/package.json": library("core"),
    "libs/unused/package.json": library("unused"),
  };
  const recipe = await detect(tree, "apps/web/");
  expect(recipe).toMatchObject({
    checks: ["pnpm test"],
    setup:
      "(cd ../.. && pnpm install) && (cd ../../libs/core && pnpm run build) && (cd './../../libs/a ui' && pnpm run build)",
    services: ["postgres"],
    missingServices: [],
  });
  const paths = ["package.json", "../../pnpm-lock.yaml", "../../libs/core/a.ts", "index.ts", "../../libs/unused/a.ts"];
  expect(paths.filter(matcher(recipe.setup_inputs))).toEqual(paths.slice(0, 3));
  const withReferences = { ...tree, "package.json": manifest({ scripts: { build: "tsc --build" } }) };
  expect((await detect(withReferences, "apps/web/")).setup).toBe(
    "(cd ../.. && pnpm install) && (cd ../.. && pnpm run build)",
  );
});

test.each([
  [
    { "pom.xml": "<module>api</module>", mvnw: "", "api/pom.xml": "" },
    "../mvnw -B -ntp -f ../pom.xml -pl api -am test",
  ],
  [{ gradlew: "", "api/build.gradle": "" }, "../gradlew test"],
])("a module is tested by its root's build", async (tree, check) => {
  expect((await detect(tree, "api/")).checks).toEqual([check]);
});

test.each([
  ["Error: connect ECONNREFUSED 127.0.0.1:6379", /add "redis" to "services"/],
  ['connection to server at "localhost", port 5432 failed: Connection refused', /add "postgres"/],
  ["Could not find a valid Docker environment.", /--check/],
  [
    "[Killed: the command used more. If it needs more, the user can raise that limit with --max-memory or",
    /--max-memory/,
  ],
  ["expected 5432 to be 6379\nthe order was refused", /^none$/],
])("the way out of: %s", (output, way) => {
  const result = { exit: 1, output, blockedHosts: [] };
  expect(findLack(result) ?? findRemedy(result, { withheld: [] }) ?? "none").toMatch(way);
});

test("what the machine lacks goes to no agent, and the run says how to mend it", async () => {
  const checks = ["echo 'connect ECONNREFUSED 127.0.0.1:6379'; false"];
  const shop = await project({ ...ONE_TASK, planner: [plan([part("api")], { checks })] });
  expect((await shop.run()).state.stop.message).toContain('add "redis" to "services"');
  expect(shop.fake.from("integrator")).toEqual([]);
});

test("a setup that failed before the change, and reads none of its files, goes to no agent", async () => {
  const planner = [plan([part("api")], { setup: "false", setup_inputs: ["package.json"], checks: ["true"] })];
  const shop = await project({ ...ONE_TASK, planner });
  expect((await shop.run()).state.stop.name).toBe("setup_failed");
  expect(shop.fake.from("integrator")).toEqual([]);
});

const APP = { "package.json": manifest({ scripts: { test: "grep -q fine app.js" } }), "app.js": "fine\n" };

test("the project's own tests run where nobody names a check", async () => {
  const shop = await project({ solo: [all(edit("app.js", "fine", "broken"), finish())], integrator: [finish()] }, APP);
  const { state } = await shop.run({}, { solo: true });
  expect(state.stop).toMatchObject({ name: "checks_failed", message: expect.stringContaining("npm test") });
});

test("a plan's variables are remembered once they have worked, and init adds the recipe to the config", async () => {
  const checks = ['test "$MODE" = testing'];
  const planner = [plan([part("api")], { checks, env: { MODE: "testing" } }), plan([part("api")], { checks })];
  const shop = await project(
    { ...ONE_TASK, planner },
    { ...APP, ".crewboard/config.json": '// Ours.\n{ "protected": [] }\n' },
  );
  await shop.run();
  expect((await shop.run()).state.status).toBe("ready");
  expect(await (await shop.engine()).init()).toEqual(["checks", "env"]);
  expect(shop.read(".crewboard/config.json")).toMatch(/Ours.*protected.*npm test.*MODE/s);
});

test("a check that lacks a secret file goes to no agent, and the run names the flag", async () => {
  const shop = await project(
    { ...ONE_TASK, planner: [plan([part("api")], { checks: ["cat .env"] })] },
    { ".env": "A=1\n" },
  );
  expect((await shop.run()).state.stop.message).toContain("--share-secret .env");
});

test("a check that may write what the tests read is not independent, and a part's checks concern its folder", async () => {
  const scripts = { typecheck: "tsc -b", lint: "eslint .", test: "vitest" };
  const tree = { "web/package.json": manifest({ scripts }), "api/go.mod": "" };
  const { checkSpecs } = await detect(tree);
  expect(checkSpecs.map(({ command, independent, paths }) => [command, independent, ...paths])).toEqual([
    ["cd web && npm run typecheck", false, "web/**"],
    ["cd web && npm run lint", true, "web/**"],
    ["cd web && npm test", true, "web/**"],
    ["cd api && go test ./...", true, "api/**"],
  ]);
});
