const duration = (minutes) => `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;

export function report(entries) {
  const totals = new Map();
  for (const { project, minutes } of entries) totals.set(project, (totals.get(project) ?? 0) + minutes);
  const all = entries.reduce((sum, entry) => sum + entry.minutes, 0);
  return [...[...totals].sort(), ["total", all]].map(([name, minutes]) => `${duration(minutes)} ${name}`).join("\n");
}
