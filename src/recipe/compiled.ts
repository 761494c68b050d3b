import { posix } from "node:path";
import { findHolder, findWayUp, toWord } from "./folders";
import { afterStep, type Detector, type Folder } from "./recipe";

// Toolchains that fetch their own dependencies as they build, and so need no setup.

/** With one of these among its modules, a Go program applies its own migrations. */
const GO_MIGRATORS = /golang-migrate\/migrate|pressly\/goose|rubenv\/sql-migrate|jackc\/tern/;
/** Packages that are tested side by side would meet in the one database. They can still be compiled so. */
const GO_TESTS_IN_TURN = "go build -o /dev/null ./... && go test ./... -p 1";

async function findGoMigration({ files, read, database }: Folder): Promise<string | undefined> {
  const first = files.find((path) => /(^|\/)migrations?\/[^/]+\.up\.sql$/.test(path));
  if (database !== "postgres" || !first || GO_MIGRATORS.test(await read("go.mod"))) return undefined;
  return `printf '\\\\i %s\\n' ${toWord(posix.dirname(first))}/*.up.sql | psql -q -v ON_ERROR_STOP=1`;
}

export const detectGo: Detector = async (folder) => {
  const { files, database } = folder;
  if (!files.includes("go.mod")) return undefined;
  const mains = files.filter((path) => /^(cmd\/([\w.-]+\/)?)?main\.go$/.test(path));
  const main = mains.find((path) => /serve|api|web|app/.test(path)) ?? mains[0];
  const migration = await findGoMigration(folder);
  return {
    checks: [afterStep(migration, database ? GO_TESTS_IN_TURN : "go test ./...")],
    start: main && afterStep(migration, `go run ./${main.replace(/\/?main\.go$/, "")}`),
  };
};

export const detectCargo: Detector = async ({ files, read }) => {
  if (!files.includes("Cargo.toml")) return undefined;
  const isWorkspace = /^\s*\[workspace\]/m.test(await read("Cargo.toml"));
  return {
    checks: [isWorkspace ? "cargo test --workspace" : "cargo test"],
    start: files.includes("src/main.rs") ? "cargo run" : undefined,
  };
};

/** The outermost folder above a module whose `pom.xml` lists modules. */
async function findMavenRoot({ parents }: Folder): Promise<Folder | undefined> {
  const poms = await Promise.all(parents.map(({ read }) => read("pom.xml")));
  return parents.findLast((_, at) => poms[at]?.includes("<module>"));
}

export const detectMaven: Detector = async (folder) => {
  if (!folder.files.includes("pom.xml")) return undefined;
  const root = (await findMavenRoot(folder)) ?? folder;
  const wayUp = findWayUp(folder, root);
  // The wrapper downloads Maven first.
  const maven =
    folder.hasProgram("mvn") || !root.files.includes("mvnw") ? "mvn -B -ntp" : `${wayUp || "./"}mvnw -B -ntp`;
  const module = toWord(folder.prefix.slice(root.prefix.length, -1));
  const withSiblings = wayUp && ` -f ${wayUp}pom.xml -pl ${module} -am`;
  const isSpring = (await folder.read("pom.xml")).includes("spring-boot");
  return { checks: [`${maven}${withSiblings} test`], start: isSpring ? `${maven} spring-boot:run` : undefined };
};

export const detectGradle: Detector = async (folder) => {
  const isGradle = folder.files.some((path) => /^build\.gradle(\.kts)?$/.test(path));
  if (!isGradle || folder.files.includes("pom.xml")) return undefined;
  const root = findHolder(folder, "gradlew");
  return { checks: [`${root ? `${findWayUp(folder, root) || "./"}gradlew` : "gradle"} test`] };
};

export const detectMake: Detector = async ({ read }) => {
  const makefile = await read("Makefile");
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return target === undefined ? undefined : { checks: [`make ${target}`] };
};
