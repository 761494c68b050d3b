/** A heading and its text. One with no text is left out. */
export type Section = [title: string, text: string | undefined | false];

/** All that an agent with a fresh conversation is told: what to do, what it needs to know, what it must keep to. */
export interface Handoff {
  task: Section[];
  context: Section[];
  constraints: Section[];
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");
}

export function sections(parts: readonly Section[], level = "#"): string {
  return parts.flatMap(([title, text]) => (text ? [`${level} ${title}\n${text}`] : [])).join("\n\n");
}

export function handoffAsText({ task, context, constraints }: Handoff): string {
  return sections([
    ["Task", sections(task, "##")],
    ["Context", sections(context, "##")],
    ["Constraints", sections(constraints, "##")],
  ]);
}
