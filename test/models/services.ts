import type { Provider } from "../../src/models/provider";
import { PROVIDERS } from "../../src/models/providers";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { startFakeChat } from "../support/fake-chat.mjs";
import { startFakeGemini } from "../support/fake-gemini.mjs";
import { startFakeResponses } from "../support/fake-responses.mjs";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { closedAfterTest, open } from "./support";

/** A provider's model, behind a fake of that provider which gives these replies in turn, and then the last again. */
export async function serve(
  name: string,
  replies: object[],
  more: { model?: string; key?: string | null; contextTokens?: number } = {},
) {
  const provider = PROVIDERS.find((known) => known.name === name) as Provider;
  const { model: id = provider.defaults.standard ?? "some-model", key = FAKE_KEY } = more;
  const queue = [...replies];
  const respond = () => (queue.length > 1 ? queue.shift() : queue[0]);
  const options = { models: [id], key: key && FAKE_KEY, contextTokens: more.contextTokens };
  const ownFakes = { anthropic: startFakeAnthropic, openai: startFakeResponses, gemini: startFakeGemini };
  const start = ownFakes[name] ?? startFakeChat.bind(null, name);
  const fake = await closedAfterTest(start(respond, options));
  const models = await open({ provider: name, base_url: fake.url, model: id }, { [`${provider.keyVariable}`]: key });
  const picked = await models.pick({ role: "backend", tier: "standard" });
  return { ...picked, fake, models, provider };
}
