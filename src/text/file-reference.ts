const NAME = String.raw`\p{L}\p{N}_@.+\-`;
const EXTENSION = String.raw`\.[a-zA-Z]\w*`;
const PATH = String.raw`(?:[${NAME}[\]()]+/)*[${NAME}[\]]*${EXTENSION}`;
const LINE = String.raw`(?::|#L)(\d+)(?:[-:]L?\d+)?`;
const WHOLE = new RegExp(`^(${PATH})(?:${LINE})?$`, "u");
/** In prose, a path starts a word and has a line, and brackets around it are not part of it. */
const IN_PROSE = new RegExp(String.raw`(?<![^\s([])([${NAME}/]{1,200}${EXTENSION}:\d+(?:[-:]\d+)?)`, "u");
const LONGEST = 300;

export interface FileReference {
  path: string;
  line?: number;
}

/** Reads `src/cart.js`, `cart.js:12`, `cart.js:12-20` or `cart.js#L12`. */
export function parseFileReference(text: string): FileReference | undefined {
  if (text.length > LONGEST) return undefined;
  const [, path, line] = WHOLE.exec(text) ?? [];
  if (!path) return undefined;
  return { path: path.replace(/^\.\//, ""), line: line ? Number(line) : undefined };
}

/** The parts at odd indexes look like `path:line`. */
export function splitAtFileReferences(prose: string): string[] {
  return prose.split(IN_PROSE);
}
