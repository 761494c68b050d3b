import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import type { Image } from "../run/schema/conversation";
import { OUTCOME, planVisit } from "../sandbox/browser/page-visit";
import type { Copy } from "../workspace/workspace";
import type { Running, Showing } from "./context";
import { runOnce } from "./run-once";

const SECONDS = 300;
const NO_SERVER = "No server is running. Give the command that starts the app as `start`, or run it in the background.";
/** Such as `/` or `/notes?page=2`, which would be taken for a folder. */
const ROUTE = /^\/[^.?#]*([?#]|$)/;

const Step = z
  .object({
    click: z.string().min(1).optional(),
    fill: z.string().min(1).optional(),
    value: z.string().optional(),
    press: z.string().min(1).optional(),
  })
  .transform(({ click, fill, value, press }, context) => {
    if ([click, fill, press].filter(Boolean).length === 1) {
      if (click) return { click };
      if (press) return { press };
      if (fill && value !== undefined) return { fill, value };
    }
    context.addIssue({ code: "custom", message: "a step is {click}, {fill, value} or {press}" });
    return z.NEVER;
  });

export const viewPage = defineTool({
  name: "view_page",
  description:
    "See a page in a browser: screenshot, accessibility tree, errors. Logins last. Run the app in the background, or for this call with start. url may be a file's path. A step is {click}, {fill, value} or {press: key or Back}; name an element by label, text or CSS selector.",
  input: z.object({
    start: z.string().optional(),
    url: z.string().trim().min(1),
    steps: z.array(Step).default([]),
    width: z.number().min(240).max(1920).default(1280).transform(Math.round),
  }),
  label: ({ url }) => `Viewing ${url}`,
  async run(input, context: Running & Showing & { copy: Pick<Copy, "temp"> }, call) {
    if (ROUTE.test(input.url) || (input.start?.trim() && input.url.startsWith("/")))
      throw new Refusal(`Give the app's whole address, with its port: http://localhost:PORT${input.url}`);
    const url = input.url.replace(/^(?=(localhost|127\.0\.0\.1):\d)/, "http://");
    const visit = planVisit({ ...input, url }, context.copy.temp);
    if (!input.start?.trim() && !context.mayHaveServer() && /^https?:\/\/(localhost|127\.0\.0\.1)\b/.test(url)) {
      throw new Refusal([NO_SERVER, ...(await context.takeBackgroundNews(call))].join("\n"));
    }
    const request = { command: visit.command, exchange: visit.exchange, seconds: SECONDS };
    const { exit, output, remarks } = await runOnce(request, context, call);
    const data = await visit.takeScreenshot();
    const timedOut = exit === null && `The page did not finish in ${SECONDS} s.`;
    const text = [output.trim(), timedOut, ...remarks].filter(Boolean).join("\n\n");
    if (!data) return { text, failed: true };
    const image: Image = { media_type: "image/jpeg", data };
    context.postScreenshot(call.agent, `${url} at ${input.width} px`, image);
    return { text, images: [image], failed: exit === OUTCOME.unfinished };
  },
});
