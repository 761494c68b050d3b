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
# Where nothing else can reach it, any password will do, such as one that the project's tests have written out.
auth=\${SERVICE_IS_PRIVATE:+trust}
$as "$bin/initdb" --pgdata=data --username="$PGUSER" --pwfile=password --auth="\${auth:-scram-sha-256}" --encoding=UTF8 --locale=C --no-sync > /dev/null
if [ "$PGDATABASE" != postgres ]; then
  echo "CREATE DATABASE \\"$PGDATABASE\\"" | $as "$bin/postgres" --single -D data -F postgres > /dev/null
fi
if [ "$PGUSER" != postgres ]; then
  echo "CREATE ROLE postgres LOGIN SUPERUSER" | $as "$bin/postgres" --single -D data -F postgres > /dev/null
fi
$as "$bin/postgres" -D data -h 127.0.0.1 -p "$SERVICE_PORT" -k "" -F -c dynamic_shared_memory_type=mmap &
until grep -qs '^ready' data/postmaster.pid; do
  kill -0 $! 2> /dev/null
  sleep 0.02
done
# The server will be killed, so its System V segment is marked now to go with it.
ipcrm -m "$(awk 'NR == 7 { print $2 }' data/postmaster.pid)" || true
`;

const MYSQL = `
set -e
PATH=$PATH:/usr/sbin:/usr/libexec
server=$(command -v mariadbd || command -v mysqld) || {
  echo "MySQL is not installed. Install it or MariaDB (sudo apt-get install mariadb-server, or brew install mariadb), or put its programs on PATH."
  exit 1
}

cd "$SERVICE_DIR"
chmod 700 .
options=(--no-defaults --datadir="$PWD/data" --skip-name-resolve --loose-innodb-log-file-size=8M --loose-innodb-use-native-aio=0)
if [ "$EUID" = 0 ]; then options+=(--user=root); fi
if "$server" --version | grep -q MariaDB; then
  install=$(command -v mariadb-install-db || command -v mysql_install_db)
  "$install" "\${options[@]}" --auth-root-authentication-method=normal --skip-test-db --loose-debug-no-sync
else
  "$server" "\${options[@]}" --initialize-insecure
fi
cat > init.sql << END
CREATE USER IF NOT EXISTS root@'127.0.0.1';
GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;
ALTER USER root@'127.0.0.1' IDENTIFIED BY '$SERVICE_PASSWORD', root@localhost IDENTIFIED BY '$SERVICE_PASSWORD';
CREATE DATABASE app;
END
"$server" "\${options[@]}" --bind-address=127.0.0.1 --port="$SERVICE_PORT" --socket="$PWD/socket" --init-file="$PWD/init.sql" \\
  --character-set-server=utf8mb4 --skip-log-bin --innodb-flush-log-at-trx-commit=0 --loose-mysqlx=OFF > log 2>&1 &
${waitForLog("ready for connections")}
`;

const REDIS = `
set -e
server=$(command -v redis-server || command -v valkey-server) || {
  echo "Redis is not installed. Install it (sudo apt-get install redis-server, or brew install redis), or put it on PATH."
  exit 1
}

cd "$SERVICE_DIR"
"$server" --bind 127.0.0.1 --port "$SERVICE_PORT" --save "" > log 2>&1 &
${waitForLog("Ready to accept connections")}
`;

function waitForLog(words: string): string {
  return `until grep -qs '${words}' log; do kill -0 $! 2> /dev/null || { cat log; exit 1; }; sleep 0.02; done`;
}

/** Sets the variables of a `.env` whose names are one of `prefixes` and then one of a key's endings. */
function setVariables(prefixes: string, values: Record<string, string>): string[] {
  return Object.entries(values).map(
    ([endings, value]) => `s#^( *(export +)?(TEST_|APP_|DJANGO_)?(${prefixes})_?(${endings}) *=).*#\\1${value}#`,
  );
}

/** The same for a database, and for every address with its scheme, which keeps its driver and its options. */
function setDatabase(names: { prefixes: string; schemes: string; user: string; database: string }): string[] {
  const { prefixes, schemes, user, database } = names;
  const address = `127.0.0.1:$SERVICE_PORT/${database}`;
  return [
    ...setVariables(`${prefixes}|DB|DATABASE`, {
      "HOST|HOSTNAME|SERVER": "127.0.0.1",
      PORT: "$SERVICE_PORT",
      "USER|USERNAME": user,
      "PASSWORD|PASS|ROOT_PASSWORD": "$SERVICE_PASSWORD",
      "DB|DATABASE|NAME|DB_NAME|DBNAME": database,
    }),
    `s#^((export +)?DATABASE_URL *=) *(""|'')?$#\\1${schemes.split("|")[0]}://#`,
    `s#(= *["']?(${schemes})(\\+[a-z0-9]+)?://)[^?"' ]*#\\1${user}:$SERVICE_PASSWORD@${address}#`,
    `s#(= *["']?jdbc:(${schemes})://)[^?"' ]*#\\1${address}#`,
  ];
}

/** A name that is safe in SQL, an address and an expression for `sed`. */
function toName(given: string | undefined): string {
  return given !== undefined && /^\w[\w-]*$/.test(given) ? given : "postgres";
}

/** It takes the names of its user and its database from the same variables as PostgreSQL's image does. */
function createPostgres(variables: Record<string, string>): Service {
  const user = toName(variables.POSTGRES_USER);
  const database = toName(variables.POSTGRES_DB);
  return {
    name: "postgres",
    start: POSTGRES,
    usualPort: 5432,
    env: {
      DATABASE_URL: `postgresql://${user}:$SERVICE_PASSWORD@127.0.0.1:$SERVICE_PORT/${database}`,
      PGHOST: "127.0.0.1",
      PGPORT: "$SERVICE_PORT",
      PGUSER: user,
      PGPASSWORD: "$SERVICE_PASSWORD",
      PGDATABASE: database,
      // Go's lib/pq requires TLS unless told otherwise. Other drivers reject this setting in the URL.
      PGSSLMODE: "disable",
    },
    envFileEdits: setDatabase({ prefixes: "POSTGRES|POSTGRESQL|PG", schemes: "postgresql|postgres", user, database }),
  };
}

/** The services that a project's config can ask for by name. */
export const BUILT_IN_SERVICES: Record<string, Service> = {
  postgres: createPostgres({}),
  mysql: {
    name: "mysql",
    start: MYSQL,
    usualPort: 3306,
    env: {
      DATABASE_URL: "mysql://root:$SERVICE_PASSWORD@127.0.0.1:$SERVICE_PORT/app",
      MYSQL_HOST: "127.0.0.1",
      MYSQL_PORT: "$SERVICE_PORT",
      MYSQL_USER: "root",
      MYSQL_PASSWORD: "$SERVICE_PASSWORD",
      MYSQL_DATABASE: "app",
      // The names that the `mysql` client reads.
      MYSQL_TCP_PORT: "$SERVICE_PORT",
      MYSQL_PWD: "$SERVICE_PASSWORD",
    },
    envFileEdits: setDatabase({
      prefixes: "MYSQL|MARIADB",
      schemes: "mysql|mysql2|mariadb",
      user: "root",
      database: "app",
    }),
  },
  // It has no password, since many projects have no setting for one.
  redis: {
    name: "redis",
    start: REDIS,
    usualPort: 6379,
    env: { REDIS_URL: "redis://127.0.0.1:$SERVICE_PORT", REDIS_HOST: "127.0.0.1", REDIS_PORT: "$SERVICE_PORT" },
    envFileEdits: [
      ...setVariables("REDIS", { "HOST|HOSTNAME|SERVER": "127.0.0.1", PORT: "$SERVICE_PORT", "PASSWORD|PASS": "" }),
      `s#^((export +)?REDIS_URL *=) *(""|'')?$#\\1redis://#`,
      `s#(= *["']?redis)s?://[^/?"' ]*#\\1://127.0.0.1:$SERVICE_PORT#`,
    ],
  },
};

export function findBuiltInService(name: string, variables: Record<string, string>): Service | undefined {
  return name === "postgres" ? createPostgres(variables) : BUILT_IN_SERVICES[name];
}

/** For each built-in service, its programs and the places off PATH in which a system's packages put them. */
const INSTALLATIONS: Record<string, { programs: string[]; places: string[] }> = {
  postgres: { programs: ["postgres"], places: ["/usr/lib/postgresql", "/Applications/Postgres.app"] },
  mysql: {
    programs: ["mariadbd", "mysqld"],
    places: ["/usr/sbin/mariadbd", "/usr/sbin/mysqld", "/usr/libexec/mysqld"],
  },
  redis: { programs: ["redis-server", "valkey-server"], places: [] },
};

export function isServiceInstalled(name: string, env: NodeJS.ProcessEnv): boolean {
  const { programs = [], places = [] } = INSTALLATIONS[name] ?? {};
  const isOnPath = (program: string): boolean => which.sync(program, { path: env.PATH, nothrow: true }) !== null;
  return programs.some(isOnPath) || places.some((place) => existsSync(place));
}
