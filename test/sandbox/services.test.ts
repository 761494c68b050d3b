import { describe, expect, test } from "vitest";
import { BUILT_IN_SERVICES } from "../../src/sandbox/services";
import { copyAssets, KINDS, machine, processesWith } from "./support";

const assets = copyAssets();

describe.each(KINDS)("%s", (kind) => {
  test("each command gets a fresh PostgreSQL, which ends with it", async () => {
    const { run } = machine(kind, assets, { env: { DATABASE_URL: "the user's own", PGHOST: "the user's own" } });
    const command = `psql -qc 'create table notes (body text)' -c "insert into notes values ('日本語')" &&
      psql -Atc 'select body from notes' "$DATABASE_URL" && echo "$PGPORT"`;
    const withDatabase = () => run(command, { services: [BUILT_IN_SERVICES.postgres] });
    for (const { exit, output } of [...(await Promise.all([withDatabase(), withDatabase()])), await withDatabase()]) {
      expect([exit, output]).toEqual([0, expect.stringMatching(/^日本語\n\d+\n$/)]);
      expect(processesWith(`-p ${output.split("\n")[1]} -k`)).toEqual([]);
    }
  });

  test("a service that fails is named, with what it printed, and the command does not run", async () => {
    const { run } = machine(kind, assets);
    const services = [{ name: "cache", start: "echo no memory >&2; false", env: {} }];
    expect(await run("echo ran", { services })).toMatchObject({
      exit: 127,
      output: 'The service "cache" did not start, so the command was not run.\nno memory\n',
    });
  });
});

test("a client that requires TLS by default, as Go's lib/pq does, reaches PostgreSQL", async () => {
  const { run } = machine("confined", assets);
  const command = `PGSSLMODE=\${PGSSLMODE:-require} psql -Atc 'select 1' "$DATABASE_URL"`;
  expect(await run(command, { services: [BUILT_IN_SERVICES.postgres] })).toMatchObject({ exit: 0, output: "1\n" });
});

test("without PostgreSQL, the recipe says how to get it", async () => {
  const { run, options } = machine("confined", assets, { env: { PATH: "/usr/bin:/bin" } });
  options.project.private.push("/usr/lib/postgresql");
  const { exit, output } = await run("true", { services: [BUILT_IN_SERVICES.postgres] });
  expect([exit, output]).toEqual([127, expect.stringContaining("PostgreSQL is not installed. Install it (")]);
});
