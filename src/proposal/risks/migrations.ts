const CODE = /\.(sql|py|rb|[cm]?[jt]s|php|exs|go|rs|cs|java|kt)$/i;
const IN_FOLDER = /(^|\/)(migrations?|migrate|alembic\/versions|drizzle)\/(.+)/i;
const FLYWAY = /(^|\/)V\d[\d._]*__[^/]+\.sql$/;
const TEST = /(^|\/)(tests?|__tests__|spec)\/|[._](test|spec)\.\w+$/;
const DOWN_FILE = /(^|[/._-])(down|rollback|undo)\.sql$|(^|\/)U\d[\d._]*__[^/]+$/i;

const SQL_SECTION = /^\s*--\s*(?:\+goose |\+migrate |migrate:)?(up|down)(?: migration)?\s*$/i;
const DOWN_BLOCK =
  /^\s*(def (self\.)?(down|downgrade|backwards?|reverse|revert)(\b|_)|\w+\.down\b|((export|const|async|function|fn|public|protected|override|void) )*down\s*[(:=]|module\.exports\.down\b)/i;

/** Text that does not run when the migration does. */
const NOT_EXECUTED = [
  /\/\*[\s\S]*?\*\//g,
  /(^|[ \t])(--|#|\/\/).*/gm,
  /reverse_sql\s*=\s*("""[\s\S]*?"""|'''[\s\S]*?'''|".*?"|'.*?'|\[[\s\S]*?\])/g,
  /create\s+(or\s+replace\s+)?(function|procedure)\b[^$;]*(\$\w*\$)[\s\S]*?\3/gi,
  /create\s+trigger\b[^;]*?\bbegin\b[\s\S]*?\bend\s*;/gi,
];

const DESTRUCTIVE = [
  /\bdrop\s+(table|schema|database|column)\b/,
  /\balter\s+table\s+[^;]{1,200}?\sdrop\s+(?!constraint|index|key|foreign|primary|default|not\b|check|column)/,
  /\balter\s+(column\s+)?\S+\s+(set\s+data\s+)?type\b|\balter\s+table\s+\S+\s+(modify|change)\b/,
  /\btruncate\b|\bdelete\s+from\b|(?<!\b(?:on|do)\s+)\bupdate\s+\S+(\s+(as\s+)?\w+)?\s+set\b/,
  // Django
  /\b(RemoveField|DeleteModel)\b/,
  // Alembic, Rails, Knex, Sequelize, TypeORM, Laravel
  /\b(drop|remove)_?(table|join_table|columns?|reference|timestamps)(IfExists)?\b|\bt\.remove\b|Schema::drop/,
  /\bchange_?column\b|\balter_column\([^)]*\btype_\s*=|\.alter\(\)/,
  /\.(update|del|delete|destroy|bulk_?update|bulkDelete)(_all|Many)?!?(\(|\s|$)/,
].map((pattern) => new RegExp(pattern, "gi"));

/** One step in a database's history. Its name or its folder's has a number, which the runner beside it has not. */
export function isMigration(path: string): boolean {
  return CODE.test(path) && !TEST.test(path) && (FLYWAY.test(path) || /\d/.test(IN_FOLDER.exec(path)?.[3] ?? ""));
}

function withoutDownStep(text: string): string {
  let inDownSection = false;
  let blockIndent = -1;
  const runsUp = (line: string): boolean => {
    const section = SQL_SECTION.exec(line)?.[1];
    if (section) inDownSection = section.toLowerCase() === "down";
    const indent = line.search(/\S/);
    if (indent >= 0 && indent <= blockIndent && !/[{)]/.test(line.charAt(indent))) blockIndent = -1;
    if (blockIndent < 0 && DOWN_BLOCK.test(line)) blockIndent = indent;
    return !inDownSection && blockIndent < 0;
  };
  return text.split(/\r?\n/).filter(runsUp).join("\n");
}

/** The statements that drop or rewrite data when a migration is applied, each as the line that it starts on. */
export function findDestructiveStatements(path: string, text: string): string[] {
  if (DOWN_FILE.test(path)) return [];
  const up = NOT_EXECUTED.reduce((rest, pattern) => rest.replace(pattern, ""), withoutDownStep(text));
  const found = DESTRUCTIVE.flatMap((pattern) => Array.from(up.matchAll(pattern), ({ index }) => index));
  const lineAt = (index: number): string =>
    up
      .slice(up.lastIndexOf("\n", index) + 1)
      .split("\n", 1)
      .join("")
      .trim();
  return [...new Set(found.sort((a, b) => a - b).map(lineAt))];
}
