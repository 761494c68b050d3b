import { expect, test } from "vitest";
import { findFlags } from "../../src/proposal/flags";
import { findDestructiveStatements } from "../../src/proposal/risks/migrations";
import { proposed } from "./proposed";

test.each([
  ["sql", "drop  TABLE notes;"],
  ["sql", 'ALTER TABLE "Note"\r\n  DROP COLUMN "body";'],
  ["sql", "ALTER TABLE notes DROP body;"],
  ["sql", "ALTER TABLE notes ALTER COLUMN id TYPE smallint;"],
  ["sql", "TRUNCATE notes;"],
  ["sql", "DELETE FROM notes;"],
  ["sql", "UPDATE notes\nSET body = '';"],
  ["sql", "-- +goose Down\nSELECT 1;\n-- +goose Up\nDROP TABLE notes;"],
  ["py", "operations = [migrations.RemoveField(model_name='note', name='body')]"],
  ["py", "def forwards(apps, editor):\n    Note.objects.all().delete()"],
  ["py", "def downgrade():\n    pass\n\ndef upgrade():\n    op.drop_column('notes', 'body')"],
  ["rb", "def change\n  remove_column :notes, :body\nend"],
  ["rb", "def up\n  Note.update_all(body: nil)\nend"],
  ["js", "exports.down = () => {};\nexports.up = (knex) => knex.schema.dropTableIfExists('notes');"],
  ["js", "export const up = (knex) => knex('notes').del();"],
])("loses data, in %s: %j", (extension, text) =>
  expect(findDestructiveStatements(`migrations/2.${extension}`, text)).toHaveLength(1),
);

test.each([
  ["sql", "CREATE TABLE tags (note INT REFERENCES notes ON UPDATE SET NULL ON DELETE SET NULL);"],
  ["sql", "CREATE TABLE tags (note INT REFERENCES notes ON UPDATE CASCADE ON DELETE CASCADE);"],
  ["sql", "-- DROP TABLE notes;\n/* DELETE FROM notes; */"],
  ["sql", "ALTER TABLE notes DROP CONSTRAINT one;\nDROP INDEX two;\nALTER TABLE notes ALTER body DROP NOT NULL;"],
  ["sql", "CREATE TRIGGER touch AFTER UPDATE ON notes BEGIN UPDATE notes SET at = 1; END;"],
  ["sql", "-- migrate:up\r\nCREATE TABLE tags ();\r\n-- migrate:down\r\nDROP TABLE tags;"],
  ["down.sql", "DROP TABLE tags;"],
  ["py", "migrations.RunSQL('CREATE TABLE tags ()', reverse_sql='DROP TABLE tags')"],
  ["py", "def upgrade():\n    op.create_table('tags')\n\ndef downgrade() -> None:\n    op.drop_table('tags')"],
  ["rb", "  def up\n    create_table :tags\n  end\n  def down\n    drop_table :tags\n  end"],
  ["js", "exports.down = (knex) =>\n  knex.schema.dropTable('tags');"],
  ["ts", "export async function down(knex: Knex) {\n  await knex.schema.dropTable('tags');\n}"],
])("is safe, in %s: %j", (extension, text) =>
  expect(findDestructiveStatements(`migrations/2.${extension}`, text)).toEqual([]),
);

test("flags migrations and what runs by itself, and nothing else", async () => {
  const manifest = (scripts) => JSON.stringify({ scripts: { prepare: "husky", ...scripts } });
  const p = await proposed(
    {
      "db/migrations/001.sql": "DROP TABLE old;\n",
      "db/migrations/002.sql": "",
      "db/migrations/index.js": "",
      "package.json": manifest({}),
      "web/package.json": manifest({}),
    },
    `cd db/migrations; echo '-- more' | tee -a 001.sql index.js; rm 002.sql; echo 'DELETE FROM notes;' > 003.sql; cd ../..
     echo '${manifest({ test: "vitest" })}' > package.json; echo '${manifest({ postinstall: "node get.js" })}' > web/package.json
     mkdir -p .vscode .husky .github/workflows; echo 'DROP TABLE notes;' > README.md
     touch .vscode/{tasks,extensions}.json .husky/pre-commit .github/workflows/ci.yml .mcp.json web/mise.toml`,
  );
  const flags = await findFlags(p.objects, p.state.base.commit, p.state.head.commit, { folder: p.folder, secrets: [] });
  expect(flags.map(({ path, kind }) => `${kind} ${path}`).sort()).toEqual([
    "data_loss db/migrations/003.sql",
    "edited_migration db/migrations/001.sql",
    "edited_migration db/migrations/002.sql",
    "runs_by_itself .github/workflows/ci.yml",
    "runs_by_itself .husky/pre-commit",
    "runs_by_itself .mcp.json",
    "runs_by_itself .vscode/tasks.json",
    "runs_by_itself web/mise.toml",
    "runs_by_itself web/package.json",
  ]);
  expect(flags.at(-1).message).toContain('postinstall: "node get.js"');
});

async function flagsAfter(files, work) {
  const p = await proposed(files, work);
  const { withheld: secrets } = await p.workspace.snapshot();
  return findFlags(p.objects, p.state.base.commit, p.state.head.commit, { folder: p.folder, secrets });
}

test.each([
  ["a removed rule", { ".gitignore": ".env\r\ndist\r\n", ".env": "A=1" }, "echo dist > .gitignore", ".env"],
  ["a removed file", { "api/.gitignore": "*.pem\n", "api/tls/a.pem": "" }, "rm api/.gitignore", "api/tls/a.pem"],
  [
    "an exception below",
    { ".gitignore": ".env*\n", "web/.env.local": "" },
    "mkdir web; echo '!.env.local' > web/.gitignore",
    "web/.env.local",
  ],
  [
    "a folder that holds one",
    { ".gitignore": "/private/\n", "private/x/id_rsa": "" },
    ": > .gitignore",
    "private/x/id_rsa",
  ],
  [
    "a password in a file",
    { ".gitignore": "*.tfvars\n", "infra/a.tfvars": 'password = "FAKE-1"' },
    ": > .gitignore",
    "infra/a.tfvars",
  ],
  [
    "a token in a folder",
    { "api/.gitignore": "/local\n", "api/local/api_token": "FAKE-2" },
    "rm api/.gitignore",
    "api/local/api_token",
  ],
  ["a secret that is not there yet", { ".gitignore": ".env\n" }, "echo dist > .gitignore", ".env"],
])("flags a change that makes git stop ignoring a secret: %s", async (_, files, work, secret) => {
  expect(await flagsAfter(files, work)).toEqual([
    { path: expect.stringMatching(/\.gitignore$/), kind: "exposes_secret", message: expect.stringContaining(secret) },
  ]);
});

test("does not flag rules that are reworded, or that only let an example in", async () => {
  const files = { ".gitignore": ".env\ndist\n", ".env": "A=1", "dist/a.js": "" };
  expect(await flagsAfter(files, "printf '.env*\\n!.env.example\\n' > .gitignore")).toEqual([]);
});

test("flags the new names that Windows cannot have and a capture keeps, and not one that the project has already", async () => {
  const flags = await flagsAfter({ "aux.c": "old\n" }, "echo new > aux.c; mkdir Con; touch nul Con/a 'a:b' end. null");
  expect(flags.map(({ kind, path }) => `${kind} ${path}`)).toEqual(
    ["Con/a", "a:b"].map((path) => `reserved_name ${path}`),
  );
});
