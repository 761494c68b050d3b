import type { Command } from "commander";
import { UserError } from "../../run/errors";
import { openCurrentProject } from "../current-project";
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
      const project = await openCurrentProject();
      if (options.path) return out.say(project.memoryFile);
      const before = project.readNotes();
      const unwanted = before.filter((_, at) => options.clear || at + 1 === options.delete);
      if (options.delete && unwanted.length === 0)
        throw new UserError(`There is no note ${options.delete}. \`crewboard memory\` lists them.`);
      if (unwanted.length > 0) await project.removeNotes(unwanted);
      if (options.add?.trim()) await project.addNotes([options.add]);
      const notes = project.readNotes().map((note, at) => plain(`${at + 1}. ${note}`));
      out.say(...(notes.length > 0 ? notes : ["No notes are kept for this project."]));
    });
}
