import type { Command } from "commander";
import { UserError } from "../../run/errors";
import { addNotes, readNotes, removeNotes } from "../../store/memory";
import { projectHere } from "../here";
import { count } from "../options";
import { out, plain } from "../output";

export function addMemoryCommand(program: Command): void {
  program
    .command("memory")
    .description("list, add or delete the notes that agents keep about this project")
    .option("--add <note>", "add a note")
    .option("--delete <n>", "delete the note with this number", count)
    .option("--clear", "delete every note")
    .option("--path", "print the path of the Markdown file, to edit it")
    .action(async (options: { add?: string; delete?: number; clear?: boolean; path?: boolean }) => {
      const { memoryFile } = await projectHere();
      if (options.path) return out.say(memoryFile);
      const before = readNotes(memoryFile);
      const doomed = before.filter((_, at) => options.clear || at + 1 === options.delete);
      if (options.delete && doomed.length === 0)
        throw new UserError(`There is no note ${options.delete}. \`crewboard memory\` lists them.`);
      if (doomed.length > 0) await removeNotes(memoryFile, doomed);
      if (options.add?.trim()) await addNotes(memoryFile, [options.add]);
      const notes = readNotes(memoryFile).map((note, at) => plain(`${at + 1}. ${note}`));
      out.say(...(notes.length > 0 ? notes : ["No notes are kept for this project."]));
    });
}
