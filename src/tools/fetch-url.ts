import * as z from "zod";
import { type Call, defineTool } from "../agent/tool";
import { errorMessage, Refusal } from "../run/errors";
import { asOutsideData } from "../text/marks";
import type { Fetching } from "./context";

const SECONDS = 30;
const MOST_REDIRECTS = 5;
const MOST_BYTES = 2 * 2 ** 20;
const PART_CHARACTERS = 30_000;
const ACCEPTED = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.1";
const TEXT = /^$|^text\/|^application\/[^;]*(json|xml|yaml|toml|javascript)\s*(;|$)/i;
const HALF_CHARACTER = /\p{Surrogate}/gu;
const SKIPPED_ELEMENTS = ["script", "style", "nav", "svg", "img", "template", "noscript"];

interface Page {
  url: URL;
  status: number;
  type: string;
  bytes: Buffer;
}

function parseAddress(written: string, base?: URL): URL {
  const url = URL.canParse(written, base?.href) ? new URL(written, base) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Refusal(`Only a whole http:// or https:// address with no login in it can be fetched: ${written}`);
}

/** The page, or the address that it redirects to. Reading stops just past the limit. */
async function download(url: URL, stop: AbortSignal): Promise<Page | string> {
  const timeout = AbortSignal.timeout(SECONDS * 1000);
  try {
    const signal = AbortSignal.any([stop, timeout]);
    const { status, headers, body } = await fetch(url, { redirect: "manual", headers: { accept: ACCEPTED }, signal });
    const location = status >= 300 && status < 400 && headers.get("location");
    const type = headers.get("content-type") ?? "";
    const chunks: Uint8Array[] = [];
    let room = MOST_BYTES;
    if (location || !TEXT.test(type)) await body?.cancel();
    else
      for await (const chunk of body ?? []) {
        chunks.push(chunk);
        room -= chunk.length;
        if (room < 0) break;
      }
    return location || { url, status, type, bytes: Buffer.concat(chunks) };
  } catch (error) {
    const cause = timeout.aborted ? `no answer in ${SECONDS} s` : errorMessage((error as Error).cause ?? error).trim();
    throw new Refusal(
      `${url} could not be fetched (${cause || "no connection"}). Check the address, or do without it.`,
    );
  }
}

async function followRedirects(first: URL, { mayFetch }: Fetching, call: Call): Promise<Page> {
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const isAllowed = await mayFetch(url, call);
    if (!isAllowed) {
      const way = redirects > 0 ? `${first} redirects to ${url.host}, which` : url.host;
      throw new Refusal(`${way} is not a host that the user allows. Do without it.`);
    }
    const answer = await download(url, call.signal);
    if (typeof answer !== "string") return answer;
    url = parseAddress(answer, url);
  }
  throw new Refusal(`${first} redirects more than ${MOST_REDIRECTS} times. Do without it.`);
}

/** As in a browser, a charset that nobody knows counts as none. */
function decoderFor(type: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]);
  } catch {
    return new TextDecoder();
  }
}

async function extractText({ url, type, bytes }: Page): Promise<string> {
  if (!TEXT.test(type)) throw new Refusal(`${url} is not text, so it cannot be read. Look for a page instead.`);
  const text = decoderFor(type).decode(bytes.subarray(0, MOST_BYTES));
  if (!/html/i.test(type)) return text;
  const { convert } = await import("html-to-text");
  return convert(text, {
    wordwrap: false,
    // Markup that is nested without end would overflow the stack.
    limits: { maxDepth: 200 },
    selectors: [
      ...SKIPPED_ELEMENTS.map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
      { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["th", "td"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  });
}

export const fetchUrl = defineTool({
  name: "fetch_url",
  description: "Read a web page as text. The user is asked about any new host.",
  input: z.object({ url: z.string().trim(), offset: z.number().int().nonnegative().default(0) }),
  label: ({ url }) => `Fetching ${url}`,
  async run({ url, offset }, context: Fetching, call) {
    const page = await followRedirects(parseAddress(url), context, call);
    const text = await extractText(page);
    if (offset > text.length) throw new Refusal(`The page has only ${text.length} characters. Use a smaller offset.`);
    const next = offset + PART_CHARACTERS;
    const failed = page.status >= 400;
    const parts = [
      failed && `[The server answered with status ${page.status}.]`,
      asOutsideData(text.slice(offset, next).replace(HALF_CHARACTER, ""), page.url.href),
      next < text.length && `[The page has ${text.length} characters. For more, fetch it with offset ${next}.]`,
      page.bytes.length > MOST_BYTES && `[Only the first ${MOST_BYTES / 2 ** 20} MiB of a page are read.]`,
    ];
    return { text: parts.filter(Boolean).join("\n"), failed };
  },
});
