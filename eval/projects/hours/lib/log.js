const ENTRY = /^(\d{4}-\d\d-\d\d) (?=\d)(?:(\d+)h)?(?:(\d+)m)? (.+)$/;

export function parseLog(text) {
  return text.split(/\r?\n/).flatMap((line, index) => {
    if (!line.trim()) return [];
    const match = ENTRY.exec(line.trim());
    if (!match) throw new Error(`line ${index + 1} is not an entry`);
    const [, date, hours = 0, minutes = 0, project] = match;
    return { date, minutes: hours * 60 + Number(minutes), project };
  });
}
