import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BUILT_IN_SERVICES, findBuiltInService } from "../../src/sandbox/services";
import { copyAssets, KINDS, machine, processesWith, put } from "./support";

const assets = copyAssets();

describe.each(KINDS)("%s", (kind) => {
  test("each command gets a fresh PostgreSQL, which ends with it", async () => {
    const { run } = machine(kind, assets, { env: { DATABASE_URL: "the user's own", PGHOST: "the user's own" } });
    const command = `psql -qc 'create table notes (body text)' -c "insert into notes values ('日本語')" &&
      psql -Atc 'select body from notes' "$DATABASE_URL" && echo "$PGPORT"`;
    // A port of its own tells its processes from those of other tests.
    const withDatabase = () => run(command, { services: [{ ...BUILT_IN_SERVICES.postgres, usualPort: undefined }] });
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

test("an address that a project has written out reaches PostgreSQL, with the names that it gives the image", async () => {
  const { run } = machine("confined", assets);
  const services = [findBuiltInService("postgres", { POSTGRES_USER: "me", POSTGRES_DB: "shop-test" })];
  const command = `for url in postgres://me:any@localhost:5432/shop-test "$DATABASE_URL"; do
    psql -Atc 'select current_user, current_database()' "$url"; done`;
  expect(await run(command, { services })).toMatchObject({ exit: 0, output: "me|shop-test\n".repeat(2) });
});

test("MySQL and Redis are reached by the addresses that a .env is given", async () => {
  const { run, cwd } = machine("confined", assets);
  const example =
    "DB_HOST=db\nDB_PORT=3306\nDB_USERNAME=me\nDB_PASSWORD=\nDB_DATABASE=shop\nBROKER=redis://:pw@cache:6379/2\n";
  put(join(cwd, "api/.env"), example);
  const command = `. api/.env; redis-cli -u "$BROKER" ping
    mysql -N -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USERNAME" -p"$DB_PASSWORD" "$DB_DATABASE" -e 'select database()' 2>/dev/null`;
  const services = [BUILT_IN_SERVICES.mysql, BUILT_IN_SERVICES.redis];
  expect(await run(command, { services, envFiles: ["api/.env"] })).toMatchObject({ exit: 0, output: "PONG\napp\n" });
});

test("a .env gets a service's address under its usual names, and keeps the rest", async () => {
  const { run, cwd } = machine("confined", assets);
  const lines = [
    ["export POSTGRES_SERVER=db # in compose", "export POSTGRES_SERVER=127.0.0.1"],
    ["POSTGRES_PORT = 5432", "POSTGRES_PORT =$PGPORT"],
    ["POSTGRES_DB=app", "POSTGRES_DB=postgres"],
    ["DATABASE_URL=", "DATABASE_URL=$DATABASE_URL"],
    [
      "A='postgresql+asyncpg://u:p@db/app?x=1'",
      "A='postgresql+asyncpg://postgres:$PGPASSWORD@127.0.0.1:$PGPORT/postgres?x=1'",
    ],
    ["B=jdbc:postgresql://db/app", "B=jdbc:postgresql://127.0.0.1:$PGPORT/postgres"],
    ["MONGO_DB_HOST=mongo", "MONGO_DB_HOST=mongo"],
    ["DB_POOL=file:./dev.db", "DB_POOL=file:./dev.db"],
  ];
  put(join(cwd, ".env"), lines.map(([before]) => `${before}\n`).join(""));
  const command = `diff .env - << END\n${lines.map(([, after]) => after).join("\n")}\nEND`;
  const services = [{ ...BUILT_IN_SERVICES.postgres, start: "true" }];
  expect(await run(command, { services, envFiles: [".env", "gone/.env"] })).toMatchObject({ exit: 0, output: "" });
});

test.each([
  ["postgres", "postgresql"],
  ["mysql", "mariadb-server"],
  ["redis", "redis-server"],
])("without the programs of %s, the service says how to get them", async (name, installed) => {
  const { run } = machine("confined", assets);
  const { start, ...service } = BUILT_IN_SERVICES[name];
  // Neither PATH nor the usual places have them.
  const blind = `command() { false; }; ${start.replaceAll("/usr/", "/missing/")}`;
  const { exit, output } = await run("true", { services: [{ ...service, start: blind }] });
  expect([exit, output]).toEqual([127, expect.stringContaining(`(sudo apt-get install ${installed}, or`)]);
});
