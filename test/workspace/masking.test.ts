import { expect, test } from "vitest";
import { maskFiles, maskPatch } from "../../src/workspace/secrets/masked";
import { createMasker } from "../../src/workspace/secrets/masker";
import { CREDENTIAL_FILES, INNOCENT_FILES } from "./credential-files";
import { COMMIT, fixture, put, read, search } from "./fixture";

test.each(Object.entries(CREDENTIAL_FILES))("the secrets in %s are masked, and its lines stay", async (path, text) => {
  const masked = (await createMasker()).mask(text, path);
  expect(masked).not.toContain("FAKE");
  expect(masked.split("\n")).toHaveLength(text.split("\n").length);
});

test("innocent files stay as they are, even beside all those secrets", async () => {
  const { live, scanSecrets } = await fixture({ ...CREDENTIAL_FILES, ...INNOCENT_FILES }).open();
  for (const [path, text] of Object.entries(INNOCENT_FILES))
    expect(await read(maskFiles(live, scanSecrets), path)).toBe(text);
});

test("after the scan, any one line of those files is masked with nothing around it", async () => {
  const { "NOTES.md": _, "age.txt": __, "google-services.json": ___, ...needingContext } = CREDENTIAL_FILES;
  const masker = await (await fixture(needingContext).open()).scanSecrets();
  const lines = Object.values(CREDENTIAL_FILES).flatMap((text) => text.split("\n"));
  expect(lines.map((line) => masker.mask(line)).filter((line) => line.includes("FAKE"))).toEqual([]);
});

test("a search shows no secret, nor the part of one where a long line is cut", async () => {
  const long = `{"password": "FAKE-${"q7Zr2Lk9".repeat(30)}-FAKE", "needle": 1, "pad": "${"-".repeat(400)}"}`;
  const { live, loadMasker } = await fixture({ ...CREDENTIAL_FILES, "long.json": long }).open();
  const files = maskFiles(live, loadMasker);
  const [cut] = await search(files, "needle");
  expect(cut.text).toMatch(/\[secret:\w+\]", "needle"/);
  const found = await search(files, "FAKE");
  expect(found.length).toBeGreaterThan(40);
  expect(JSON.stringify(found)).not.toContain("FAKE");
});

test("a password that is also a name in the code is masked only where it is a password", async () => {
  const { scanSecrets } = await fixture({
    ".env": "DB_PASSWORD=notes_app\nMAIL_PASSWORD=correct-horse\n",
    "db.js": 'const database = "notes_app";\n',
    "mail.yml": "password: battery-staple\n",
  }).open();
  const masked = (await scanSecrets()).mask("DB_PASSWORD=notes_app notes_app correct-horse battery-staple");
  expect(masked.replace(/\[secret:\w+\]/g, "#")).toBe("DB_PASSWORD=# notes_app # #");
});

test("a secret that only the last commit holds is in no diff and no blame", async () => {
  const f = fixture({ deploy_key: CREDENTIAL_FILES.deploy_key, "app.yml": "env:\n  password: FAKE-old\n" });
  f.sh(COMMIT);
  put(f.folder, { deploy_key: "gone\n", "app.yml": "env:\n  password: FAKE-new\n" });
  const blamed = await (await f.open()).history.blame({ path: "deploy_key", from: 2, to: 2 });
  const { patch } = await (await f.open()).history.diff({});
  expect(patch).toMatch(/^- {2}password: \[secret:\w+\]\n\+ {2}password: \[secret:\w+\]$/m);
  expect(blamed + patch).not.toContain("FAKE");
});

test("a diff of a file that holds only a secret shows neither value", async () => {
  const patch = "diff --git a/api_token b/api_token\n@@ -1 +1 @@\n-FAKE-before\n+FAKE-after\n";
  expect(maskPatch(patch, await createMasker())).not.toContain("FAKE");
});
