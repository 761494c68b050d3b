import * as z from "zod";
import { defineTool } from "../agent/tool";
import type { Image } from "../run/conversation";
import { Refusal } from "../run/errors";
import { type PageReport, planVisit } from "../sandbox/page-visit";
import type { Copy } from "../workspace/workspace";
import type { Running } from "./context";

const SECONDS = 180;
const APP_OUTPUT_CHARACTERS = 3_000;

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
    "See a page in a browser: screenshot, accessibility tree, errors. start runs the app for this call only. url may be a file's path. A step is {click}, {fill, value} or {press: key}; name an element by its label, text or CSS selector.",
  input: z.object({
    start: z.string().optional(),
    url: z.string().trim().min(1),
    steps: z.array(Step).default([]),
    width: z.number().min(240).max(1920).default(1280).transform(Math.round),
  }),
  label: ({ url }) => `Viewing ${url}`,
  async run(input, { run, copy }: Running & { copy: Pick<Copy, "temp"> }, call) {
    const url = input.url.replace(/^(?=(localhost|127\.0\.0\.1):\d)/, "http://");
    const visit = planVisit({ ...input, url }, copy.temp);
    if (!input.start?.trim() && /^https?:\/\/(localhost|127\.0\.0\.1)\b/.test(url)) {
      throw new Refusal("No server outlives its command. Give the command that starts the app as `start`.");
    }
    const { exit, output, remarks } = await run({ command: visit.command, seconds: SECONDS, unixSockets: true }, call);
    const report = await visit.takeReport();
    const lost = exit === null ? `The page did not finish in ${SECONDS} s.` : "The browser gave no result.";
    const fault = report ? report.fault : lost;
    const troubled = fault || report?.errors.length || report?.failed_requests.length;
    const text = [
      fault,
      ...(report ? describe(report) : []),
      troubled && output.trim() && `The app printed:\n${output.trim().slice(-APP_OUTPUT_CHARACTERS)}`,
      ...remarks,
    ]
      .filter(Boolean)
      .join("\n\n");
    if (!report?.page) return { text, failed: true };
    const image: Image = { media_type: "image/jpeg", data: report.page.screenshot };
    const value = `${report.page.url} at ${input.width} px`;
    return call.conclude(
      [{ type: "board_written", key: `screenshots/${call.agent}`, value, author: call.agent, image }],
      {
        text,
        images: [image],
        failed: fault !== undefined,
      },
    );
  },
});

function describe({ page, errors, failed_requests }: PageReport): string[] {
  if (!page) return [];
  const list = (title: string, items: string[]): string =>
    `${title}:${items.length > 0 ? `\n${items.join("\n")}` : " none"}`;
  return [
    `${JSON.stringify(page.title)} at ${page.url}\n${page.tree || "(The page is empty.)"}`,
    list("Console errors", errors),
    list("Failed requests", failed_requests),
  ];
}
