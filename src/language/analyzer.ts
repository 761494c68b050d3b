// Paths are relative to the project folder and use `/`. Lines count from 1, and columns from 0 in UTF-16 units.

export interface Place {
  /** Absolute if the file is outside the project, as a standard library is. */
  path: string;
  line: number;
}

export interface Position extends Place {
  column: number;
}

export interface CodeError extends Place {
  message: string;
}

export interface SymbolPlaces {
  definitions: Place[];
  uses: Place[];
}

export interface DiskChange {
  path: string;
  kind: "created" | "changed" | "deleted";
}

/** One running language server, whichever protocol it speaks. Its calls reject once it has ended. */
export interface Analyzer {
  noteChanges(changes: readonly DiskChange[]): Promise<void>;
  /** Makes it see these texts in place of their files, and every other file as it is on disk. */
  show(texts: ReadonlyMap<string, string>): Promise<void>;
  /** For a file that is shown, as is the next. */
  listErrors(path: string): Promise<CodeError[]>;
  findSymbol(position: Position): Promise<SymbolPlaces>;
}

export interface ServerFolders {
  /** The real path of the copy. */
  top: string;
  /** The project folder in it, which is below the top in a monorepo's package. */
  root: string;
  /** The folder that the server is opened on, relative to the root. */
  folder: string;
}
