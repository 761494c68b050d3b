import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Output, Tool } from "../../agent/tool";
import { errorMessage, Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { Image } from "../../run/schema/conversation";
import { asOutsideData } from "../../text/marks";
import { maskValues } from "../../text/masks";
import { truncateMiddle } from "../../text/truncate";
import type { Connection } from "./connection";
import { toToolSpec } from "./spec";

const RESULT_CHARACTERS = LIMITS.resultCharacters - 1_000;

function toOutput({ content, structuredContent, isError }: CallToolResult): Output {
  const images: Image[] = [];
  const parts = content.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `[${block.name}: ${block.uri}]`;
    if (block.type === "resource")
      return "text" in block.resource ? block.resource.text : `[${block.resource.uri} is not text.]`;
    const image = Image.safeParse({ media_type: block.mimeType, data: block.data }).data;
    const fits = images.length < LIMITS.images && Buffer.byteLength(block.data, "base64") <= LIMITS.imageBytes;
    if (!image || !fits) return `[${block.mimeType} content was left out.]`;
    images.push(image);
    return `[Image ${images.length}]`;
  });
  const text = parts.join("\n") || JSON.stringify(structuredContent) || "Done.";
  return { text, failed: isError, images: images.length > 0 ? images : undefined };
}

/** One tool of a server. `secrets` are redacted from its results. */
export function serverTool(
  server: { name: string; connection: Connection; secrets: readonly string[] },
  listed: ListedTool,
): Tool<unknown> {
  const { spec, fields } = toToolSpec(server.name, listed);
  const title = `${server.name}/${listed.name}`;
  const asData = (text: string): string =>
    asOutsideData(truncateMiddle(maskValues(text, server.secrets), RESULT_CHARACTERS), title);
  return {
    name: spec.name,
    spec: () => spec,
    label: () => `Calling ${title}`,
    async run(input, _, call) {
      if (call.memo)
        throw new Refusal(
          "This call was cut off when the run was interrupted, and its result is lost. It may have taken effect: look before you call it again.",
        );
      if (typeof input !== "object" || Array.isArray(input))
        throw new Refusal(`The input of ${spec.name} is not a JSON object. Call it again as its schema says.`);
      const given = Object.entries(input ?? {}).map(([name, value]) => [fields.get(name) ?? name, value]);
      call.mark("sent");
      const result = await server.connection
        .call(listed.name, Object.fromEntries(given), call.signal)
        .catch((error: unknown) => {
          throw new Error(
            `its server gave no answer, and the call may have taken effect.\n${asData(errorMessage(error))}`,
          );
        });
      const output = toOutput(result);
      return { ...output, text: asData(output.text) };
    },
  };
}
