import { afterAll, expect, test } from "vitest";
import { useCluster } from "../remote/support.ts";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { answer, script, shell } from "../support/script.mjs";
import { panelPage } from "./panel-page.ts";
import { createShop } from "./review-shop.ts";
import { useEditorWindow } from "./support/fixtures.ts";

const { address, worker } = await useCluster();
const shop = createShop();
const fake = await startFakeAnthropic(script({ planner: [shell("pwd"), answer("It ran.")] }));
const editor = useEditorWindow({ folder: shop.folder, fake, settings: { "crewboard.temporal": address } });
const { sees, send } = panelPage(() => editor.webview);

afterAll(async () => {
  await fake.close();
  shop.remove();
});

test("the editor's setting sends commands to a worker", async () => {
  await editor.command("Crewboard: New Conversation");
  await send("Ask a question, or ask for a change", "Where do commands run?");
  await sees("It ran.");
  expect(fake.from("planner")[1].results[0].text).toContain(worker.home);
});
