import type { Detector } from "./recipe";

// Toolchains that fetch their own dependencies as they build, and so need no setup.

export const detectGo: Detector = async ({ files }) => {
  if (!files.includes("go.mod")) return undefined;
  const main = files.find((path) => /^(cmd\/[\w.-]+\/)?main\.go$/.test(path));
  return { checks: ["go test ./..."], start: main && `go run ./${main.replace(/\/?main\.go$/, "")}` };
};

export const detectCargo: Detector = async ({ files, read }) => {
  if (!files.includes("Cargo.toml")) return undefined;
  const isWorkspace = /^\s*\[workspace\]/m.test(await read("Cargo.toml"));
  return {
    checks: [isWorkspace ? "cargo test --workspace" : "cargo test"],
    start: files.includes("src/main.rs") ? "cargo run" : undefined,
  };
};

export const detectMaven: Detector = async ({ files, read, hasProgram }) => {
  if (!files.includes("pom.xml")) return undefined;
  // The wrapper downloads Maven first.
  const maven = hasProgram("mvn") || !files.includes("mvnw") ? "mvn -B" : "./mvnw -B";
  const isSpring = (await read("pom.xml")).includes("spring-boot");
  return { checks: [`${maven} test`], start: isSpring ? `${maven} spring-boot:run` : undefined };
};

export const detectGradle: Detector = async ({ files }) => {
  const isGradle = files.some((path) => /^build\.gradle(\.kts)?$/.test(path));
  if (!isGradle || files.includes("pom.xml")) return undefined;
  return { checks: [`${files.includes("gradlew") ? "./gradlew" : "gradle"} test`] };
};

export const detectMake: Detector = async ({ read }) => {
  const makefile = await read("Makefile");
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return target === undefined ? undefined : { checks: [`make ${target}`] };
};
