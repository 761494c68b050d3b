import * as z from "zod";
import { truncateMiddle } from "./truncate";

const OUTPUT_CHARACTERS = 1_500;
const HOW_TO_EDIT =
  "[In the file, each line of a cell is a JSON string. So edit_file must stay within one line, or write that JSON.]";

const Lines = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);
const CellOutput = z.object({
  text: Lines.optional(),
  data: z.record(z.string(), z.unknown()).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
});
const Notebook = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: Lines, outputs: z.array(CellOutput).default([]) })),
});

function describeOutput({ text, data = {}, ename, evalue }: z.infer<typeof CellOutput>): string {
  if (ename) return `${ename}: ${evalue}`;
  const plain = text ?? Lines.safeParse(data["text/plain"]).data;
  return plain === undefined ? `[${Object.keys(data).join(", ")}]` : truncateMiddle(plain.trimEnd(), OUTPUT_CHARACTERS);
}

/** A Jupyter notebook as its cells, without the pictures in their output. Nothing if the text is no notebook. */
export function renderNotebook(json: string): string | undefined {
  let notebook: z.infer<typeof Notebook>;
  try {
    notebook = Notebook.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
  const cells = notebook.cells.flatMap(({ cell_type, source, outputs }, at) => [
    `# %% Cell ${at + 1} (${cell_type})`,
    source.trimEnd(),
    ...outputs.map((output) => `# Output: ${describeOutput(output)}`),
  ]);
  return [HOW_TO_EDIT, ...cells].join("\n");
}
