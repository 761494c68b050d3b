import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { inside } from "../engine/files";
import { Image } from "../run/schema/conversation";
import { parseUserInput } from "../run/schema/parse";

export interface UserMessage {
  text: string;
  images: Image[];
}

/** A file is only named. The planner reads it by the rules that keep secrets from it. */
function toMention(uri: string, folder: string): string {
  if (!uri.startsWith("file:")) return uri;
  const url = new URL(uri);
  const file = fileURLToPath(url);
  return `@${inside(folder, file) || file}${url.hash}`;
}

export function readMessage(blocks: readonly ContentBlock[], folder: string): UserMessage {
  const words: string[] = [];
  const images: Image[] = [];
  for (const block of blocks) {
    if (block.type === "text") words.push(block.text);
    if (block.type === "resource_link") words.push(` ${toMention(block.uri, folder)} `);
    if (block.type === "resource") words.push(` ${toMention(block.resource.uri, folder)} `);
    if (block.type === "image")
      images.push(parseUserInput(Image, { media_type: block.mimeType, data: block.data }, "the image"));
  }
  return { text: words.join("").trim(), images };
}
