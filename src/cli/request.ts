import { readFileSync, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { readText } from "../engine/files";
import type { Project, RunRequest } from "../engine/index";
import { UserError } from "../run/errors";
import type { Image } from "../run/schema/conversation";
import { decode } from "../text/encoding";
import { repeated } from "./options";

export interface FollowOptions {
  after?: string;
  continue?: boolean;
}

export interface RequestOptions extends FollowOptions {
  file?: string;
  image?: string[];
}

export function withFollowOptions(command: Command): Command {
  return command
    .option("--after <run>", 'go on with the conversation of this run, or of the "last" one')
    .addOption(new Option("-c, --continue", "the same as --after last").conflicts("after"));
}

export async function findRunToFollow(project: Project, options: FollowOptions): Promise<string | undefined> {
  return options.continue || options.after === "last" ? (await project.open()).id : options.after;
}

export function withRequest(command: Command): Command {
  return withFollowOptions(command)
    .argument("[request...]", 'what to build, or "-" to read it from stdin')
    .option("-f, --file <file>", "read the request from a file")
    .option("--image <file>", "a PNG, JPEG, GIF or WebP picture that goes with it; repeatable", repeated);
}

/** Pictures are often saved under the wrong extension, and a service refuses one whose type is misstated. */
const SIGNATURES: [Image["media_type"], RegExp][] = [
  ["image/png", /^\x89PNG/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8/],
  ["image/webp", /^RIFF.{4}WEBP/s],
];

function readImage(file: string): Image {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new UserError(`There is no file ${file}.`);
  const bytes = readFileSync(file);
  const [media_type] = SIGNATURES.find(([, start]) => start.test(bytes.toString("latin1", 0, 12))) ?? [];
  if (!media_type) throw new UserError(`${file} is no PNG, JPEG, GIF or WebP file. Convert it to one.`);
  return { media_type, data: bytes.toString("base64") };
}

export async function readRequest(words: string[], { file, image = [] }: RequestOptions): Promise<RunRequest> {
  const typed = words.join(" ");
  if (file && typed) throw new UserError("Give the request either as an argument or with --file.");
  const request = (file ?? typed) === "-" ? (decode(await buffer(process.stdin)) ?? "") : file ? readText(file) : typed;
  return { request: request.replaceAll("\r\n", "\n"), images: image.map(readImage) };
}
