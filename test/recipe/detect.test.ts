import { expect, test } from "vitest";
import { detectRecipe } from "../../src/recipe/detect";
import { ONE_TASK, part, project } from "../support/project";
import { all, edit, finish, plan } from "../support/script.mjs";

const manifest = (fields) => JSON.stringify(fields);

function detect(tree) {
  const files = { list: async () => Object.keys(tree), read: async (path) => Buffer.from(tree[path]) };
  return detectRecipe({ root: "/nowhere", files, env: { PATH: "" }, hasService: (name) => name === "postgres" });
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
  ["Go", { "go.mod": "", "cmd/api/main.go": "" }, { checks: ["go test ./..."], starts: ["go run ./cmd/api"] }],
  ["a Cargo workspace", { "Cargo.toml": "[workspace]", "core/Cargo.toml": "" }, { checks: ["cargo test --workspace"] }],
  ["Spring Boot", { "pom.xml": "spring-boot", mvnw: "" }, { checks: ["./mvnw -B test"] }],
])("the recipe of %s", async (_, tree, recipe) => {
  expect(await detect(tree)).toMatchObject(recipe);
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
