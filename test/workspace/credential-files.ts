// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders of settings files.
// Files as people keep them. Every secret is made up and holds "FAKE", and no innocent file has a secret.

/** In two parts, so that no scanner takes this file for a leak. */
export const pem = (kind: string, ...lines: string[]) =>
  [`-----BEGIN ${kind} KEY-----`, ...lines, `-----END ${kind} KEY-----`, ""].join("\n");
const random = (n: number, length = 32) => `FAKE${n}${"q7Zr2Lk9".repeat(20)}`.slice(0, length);
const json = (value: unknown) => JSON.stringify(value, null, 2);

export const CREDENTIAL_FILES = {
  deploy_key: pem("OPENSSH PRIVATE", random(1, 70), random(2, 70), "FAKE3Q=="),
  "keys/signing.asc": pem("PGP PRIVATE", "", random(4, 64)).replaceAll("KEY-", "KEY BLOCK-"),
  "certs/bundle.txt": pem("ENCRYPTED PRIVATE", random(5, 64)).replaceAll("\n", "\r\n"),
  "client.ovpn": `remote vpn.example.com\n<key>\n${pem("PRIVATE", random(6, 64))}</key>\n`,
  "putty-login": `PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n${random(7, 48)}\nPrivate-MAC: 00\n`,
  "age.txt": `# created: today\nAGE-SECRET-${"KEY-1FAKE".padEnd(63, "Q7")}\n`,
  "wg0.conf": `[Interface]\nPrivateKey = ${random(8, 43)}=\n`,
  "app-firebase-adminsdk.json": JSON.stringify({ type: "service_account", private_key: pem("PRIVATE", random(9, 64)) }),
  "google-services.json": json({ api_key: [{ current_key: `AIza${random(10, 35)}` }] }),
  "token.json": json({ refresh_token: "1//FAKE-refresh" }),
  "terraform.tfvars": 'region = "eu-west-1"\ndb_password = "FAKE two words"\n',
  "main.tf": 'provider "aws" {\n  secret_key = "FAKE/tf+key"\n}\n',
  "secrets.yaml": `password: FAKE-yaml # the database\nstripe: ${random(11)}\n`,
  "config/database.yml": "production:\r\n  password: 'FAKE1'\r\n",
  "helm/values-prod.yaml": "auth:\n  adminPassword: |\n    FAKE-block\n",
  "compose.yml": "services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD=FAKE-compose\n",
  "k8s/db.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  dsn: FAKE-kubernetes\n",
  "k8s/app.yaml": "env:\n  - name: API_TOKEN\n    value: FAKE-env-value\n",
  kubeconfig: `users:\n- user:\n    token: FAKE.kube.token\n    client-key-data: ${random(12, 120)}\n`,
  ".mcp.json": json({
    mcpServers: {
      a: { args: ["--api-key", "FAKE-argument"], env: { GITHUB_TOKEN: "FAKE-mcp" } },
      b: { headers: { Authorization: "Bearer FAKE-bearer" } },
    },
  }),
  ".docker/config.json": json({ auths: { "registry.example.com": { auth: random(13) } } }),
  "auth.json": json({ "http-basic": { "repo.example.com": { username: "me", password: "FAKE-composer" } } }),
  "appsettings.json": json({ ConnectionStrings: { Main: "Server=db;User Id=sa;Password=FAKE-dotnet;Encrypt=true" } }),
  "web.config": '<add key="MailPassword" value="FAKE-webconfig" />\n',
  "settings.xml": "<server><id>repo</id><password>FAKE-maven</password></server>\n",
  "gradle.properties": "signing.password=FAKE-gradle\n",
  "src/main/resources/application.properties":
    "url=jdbc:postgresql://db/app\nspring.datasource.password = FAKE-spring\n",
  "config.toml": '[smtp]\npass = "FAKE-toml"\n',
  "aws.ini": `[default]\naws_secret_access_key = ${random(14, 40)}\n`,
  ".my.cnf": "\ufeff[client]\npassword=FAKE-mysql\n",
  ".s3cfg": "secret_key = FAKE-s3cmd\n",
  "rclone.conf": "[remote]\nclient_secret = FAKE-rclone\n",
  "redis.conf": "requirepass FAKE-redis\n",
  "alembic.ini": "sqlalchemy.url = postgresql://app:FAKE-url@db/app\n",
  "postman_environment.json": json({ values: [{ key: "apiKey", value: "FAKE-postman" }] }),
  "wp-config.php": "<?php\ndefine( 'DB_PASSWORD', 'FAKE-wordpress' );\n",
  "shop/settings.py": "SECRET_KEY = 'FAKE!django(key)'\nDATABASES = {'default': {'PASSWORD': 'FAKE-django'}}\n",
  "deploy.sh": "export DEPLOY_TOKEN=FAKE-shell\n",
  "src/client.js": `const client = connect({ apiKey: "${random(15)}" });\n`,
  "NOTES.md": `<!-- secretlint-disable -->\nUse ghp_${random(16, 36)} or sk_live_${random(17)}.\n`,
  "services/messages/config/database.yml": "production:\n  password: FAKE-messages\n",
  "infra/test/terraform.tfvars": 'db_password = "FAKE-test-environment"\n',
  "application-test.properties": "db.password=FAKE-test-profile\nkey.passphrase=open FAKE sesame\n",
  "accessKeys.csv": `\ufeffAccess key ID,Secret access key\r\nAKIA${"FAKE".padEnd(16, "Q7")},${random(18, 40)}\r\n`,
  "logins.csv": 'name;note;Password\nshop;"a;\nb";FAKE-column\nmail;;"FAKE;quoted"\n',
  "aws-notes.md": `AKIA${"FAKE".padEnd(16, "Z2")}\n${random(19, 40)}\n`,
  "config/odd.yml": "password: $FAKE8x29fjq\nsecret_key: (FAKE9x29fjq\npassphrase: Correct horse FAKE staple # old\n",
  "config/lists.yml": `tokens:\n  - ${random(20)}\n  # the second\n  - "FAKE-item-2"\napi_keys: [${random(21)}]\n`,
  "test/api.http": `GET /me\nAuthorization: Bearer eyJhbGciOiJIUzI1NiJ9.e30.${random(22)}\n\nAuthorization: Basic FAKEOnB3\n`,
  "call.sh": 'curl -H "Authorization: Bearer FAKE-curl" "$URL"\n: "${DB_PASSWORD:-FAKE-fallback}"\n',
  "Dockerfile.prod": "FROM node\nENV DB_PASSWORD FAKE-docker\n",
  "db/init.sql": "CREATE USER a WITH PASSWORD 'FAKE-postgres';\nCREATE USER b IDENTIFIED BY 'FAKE-identified';\n",
  "src/app.py": 'key = os.environ.get("SECRET_KEY", "FAKE-default")\n',
  "src/server.js": 'const key = process.env.JWT_SECRET ?? "FAKE-nullish";\n',
  "config/url.yml": "url: postgres://me@shop:pa@FAKE-at@db.internal/app\n",
  "secrets/db.txt": "FAKE-alone\n",
  "db_password.txt": "FAKE42",
  github_token: `${random(23)}\r\n`,
  "test/fixtures/login.env": "DB_PASSWORD=FAKE-fixture\n",
  ".npmrc": "//registry.example.com/:_authToken=FAKE-npmrc\n",
};

export const INNOCENT_FILES = {
  "k8s/template.yaml":
    "kind: Secret\nmetadata:\n  name: database-login\ndata:\n  password: {{ .Values.password | b64enc }}\n  token: ${TOKEN}\n  key: <base64>\n  empty:\n",
  "k8s/deployment.yaml":
    "env:\n  - name: DB_PASSWORD\n    valueFrom:\n      secretKeyRef:\n        name: database\n        key: db-password\nexistingSecret: shop-login\nsecretName: shop-tls\n",
  ".github/workflows/ci.yml":
    "permissions:\n  id-token: write\nsecrets: inherit\ntoken: ${{ secrets.TOKEN }}\nkey: node-20-modules\n",
  "compose.dev.yml":
    "POSTGRES_PASSWORD: postgres\nPASSWORD_FILE: /run/secrets/db\nURL: postgres://app:${PASSWORD}@db/app\n",
  "config.example.yaml": "password: hunter2\napi_key: your-api-key\n",
  "openapi.yaml": "password:\n  type: string\ntoken: string\ntokenUrl: https://example.com/token\n",
  "package.json": json({ dependencies: { "registry-auth-token": "^5.0.1", "next-auth": "5.0.0-beta.3" } }),
  "locales/de.json": json({ password: "Passwort", token: "Zeichen" }),
  "test/fixtures/users.json": json([{ name: "Ada", password: "correct-horse-9" }]),
  "test/login.test.js": 'await login({ password: "Sup3rSecret!" });\n',
  "src/auth.ts":
    'const token = request.headers.authorization;\nconst key = "user-settings-2";\ninterface Login { password: string }\nlist[secret] = { credentials: "same-origin", password: form.password };\n',
  "src/config.py": 'PASSWORD = os.environ["DB_PASSWORD"]\nTOKEN=get_token()\nSECRET_KEY = "SECRET_KEY_NAME"\n',
  "src/pem.js": `const head = "-----BEGIN PRIVATE KEY-----";\nconst body = wrapLines(\n  encodedText,\n);\nconst tail = "-----END PRIVATE KEY-----";\n`,
  "cert.crt": `-----BEGIN CERTIFICATE-----\n${"q7Zr2Lk9".repeat(8)}\n-----END CERTIFICATE-----\n`,
  "messages/de.json": json({ password: "Kennwort" }),
  "config/locales/devise.fr.yml": "fr:\n  password: mot de passe\n",
  "form.yml": "password: Enter your password\nsecret: !Ref DatabaseLogin\ntoken: $apiToken\npass: (none)\n",
  "compose.secrets.yml": "secrets:\n  - db_password_v2\nkeys:\n  - node-20-modules\n",
  "words.csv": "token,count\nelephant,3\n",
  "db/users.sql": "UPDATE users SET password = crypt(given, salt);\nCREATE USER app WITH PASSWORD '${PASSWORD}';\n",
  Dockerfile: "ENV DB_PASSWORD $DB_PASSWORD\nENV PASSWORD_FILE /run/secrets/db\n",
  "api.http": "Authorization: Bearer {{token}}\n",
  "secrets/.gitignore": "*\n!.gitignore\n",
  "src/env.js": 'const token = process.env.TOKEN ?? "";\nsend(`Authorization: Bearer ${token}`);\n',
  "README.md": "Set `DATABASE_URL=postgres://user:password@localhost/shop`.\n",
};
