import { existsSync } from "node:fs";
import which from "which";
import type { Service } from "./shell";

const POSTGRES = `
set -e
shopt -s nullglob
on_path=$(command -v initdb || true)
for candidate in /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb {/usr/local,/opt/homebrew}/opt/postgresql*/bin/initdb \\
  /Applications/Postgres.app/Contents/Versions/latest/bin/initdb "$on_path"; do
  if [ -x "\${candidate%initdb}postgres" ]; then bin=\${candidate%/initdb}; fi
done
if [ -z "$bin" ]; then
  echo "PostgreSQL is not installed. Install it (sudo apt-get install postgresql, or brew install postgresql), or put its programs on PATH."
  exit 1
fi

cd "$SERVICE_DIR"
chmod 700 .
echo "$SERVICE_PASSWORD" > password
# PostgreSQL will not run as root, which a command is only when there is no sandbox.
if [ "$EUID" = 0 ]; then
  chown -R 65534 .
  as="setpriv --reuid=65534 --regid=65534 --clear-groups"
fi
$as "$bin/initdb" --pgdata=data --username=postgres --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync > /dev/null
$as "$bin/postgres" -D data -h 127.0.0.1 -p "$SERVICE_PORT" -k "" -F -c dynamic_shared_memory_type=mmap &
until grep -qs '^ready' data/postmaster.pid; do
  kill -0 $! 2> /dev/null
  sleep 0.02
done
# The server will be killed, so its System V segment is marked now to go with it.
ipcrm -m "$(awk 'NR == 7 { print $2 }' data/postmaster.pid)" || true
`;

/** The services that a project's config can ask for by name. */
export const BUILT_IN_SERVICES: Record<string, Service> = {
  postgres: {
    name: "postgres",
    start: POSTGRES,
    env: {
      DATABASE_URL: "postgresql://postgres:$SERVICE_PASSWORD@127.0.0.1:$SERVICE_PORT/postgres",
      PGHOST: "127.0.0.1",
      PGPORT: "$SERVICE_PORT",
      PGUSER: "postgres",
      PGPASSWORD: "$SERVICE_PASSWORD",
      PGDATABASE: "postgres",
      // Go's lib/pq requires TLS unless told otherwise. Other drivers reject this setting in the URL.
      PGSSLMODE: "disable",
    },
  },
};

/** For each built-in service, its programs and the folders off PATH in which a system's packages put them. */
const INSTALLATIONS: Record<string, { programs: string[]; folders: string[] }> = {
  postgres: { programs: ["postgres"], folders: ["/usr/lib/postgresql", "/Applications/Postgres.app"] },
};

export function isServiceInstalled(name: string, env: NodeJS.ProcessEnv): boolean {
  const { programs = [], folders = [] } = INSTALLATIONS[name] ?? {};
  const isOnPath = (program: string): boolean => which.sync(program, { path: env.PATH, nothrow: true }) !== null;
  return programs.some(isOnPath) || folders.some((folder) => existsSync(folder));
}
