// One picture of two runs' modelled timelines, on the same scale.

const COLOURS = { model: "#2f6fd0", tools: "#e08a1e", waiting: "#c4c9d0" };
const LEGEND = {
  model: "The model reads and writes",
  tools: "Commands and checks",
  waiting: "Waiting for another task",
};
const [WIDTH, LABELS, MARGIN, ROW] = [760, 170, 16, 18];
const TICK_SECONDS = 60;

const escapeXml = (text) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const label = (x, y, text, more = "") => `<text x="${x}" y="${y}"${more}>${escapeXml(text)}</text>`;
const box = (x, y, width, kind) =>
  `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${ROW - 6}" fill="${COLOURS[kind]}"/>`;

/** Each timeline is a `title` and what `modelTime` gave. Gives an SVG file's text. */
export function drawTimelines(timelines) {
  const longest = Math.max(...timelines.map(({ seconds }) => seconds));
  const scale = (WIDTH - LABELS - MARGIN) / longest;
  const shapes = [];
  let y = MARGIN;
  for (const { title, seconds, spans } of timelines) {
    shapes.push(label(MARGIN, y + 10, `${title}: ${seconds.toFixed(0)} s`, ' font-weight="bold"'));
    y += ROW + 2;
    const shown = spans.filter(({ start }) => start < seconds);
    for (const lane of new Set(shown.toSorted((a, b) => a.start - b.start).map((span) => span.lane))) {
      shapes.push(label(MARGIN, y + 10, lane));
      for (const { start, end, kind } of shown.filter((span) => span.lane === lane))
        if ((end - start) * scale >= 0.1) shapes.push(box(LABELS + start * scale, y, (end - start) * scale, kind));
      y += ROW;
    }
    y += ROW / 2;
  }
  for (let tick = 0; tick <= longest; tick += TICK_SECONDS)
    shapes.push(label((LABELS + tick * scale).toFixed(1), y + 8, `${tick} s`, ' text-anchor="middle" fill="#59636e"'));
  y += ROW + 4;
  for (const [index, kind] of Object.keys(COLOURS).entries()) {
    const x = LABELS + index * 190;
    shapes.push(box(x, y, 12, kind), label(x + 17, y + 10, LEGEND[kind]));
  }
  const size = `width="${WIDTH}" height="${y + ROW + MARGIN / 2}"`;
  const head = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12" role="img">`;
  const title = "<title>Modelled timelines</title>";
  return [head, title, `<rect ${size} fill="#fff"/>`, ...shapes, "</svg>", ""].join("\n");
}
