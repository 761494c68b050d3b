import { createNote } from "./notes.js";

const SAMPLES = [
  {
    title: "Lentil soup",
    body: "Soften an onion, add cumin, red lentils and stock.\nSimmer for 20 minutes. Lemon at the end.",
  },
  { title: "Books to read", body: "The Left Hand of Darkness\nInvisible Cities\nThe Mythical Man-Month" },
  { title: "Weekend by the sea", body: "Train at 8:10 on Saturday. Pack boots, a rain coat and the tide table." },
  { title: "Release checklist", body: "Run the tests\nWrite the changelog\nTag and publish", pinned: true },
];

export function addSamples(db) {
  for (const sample of SAMPLES) createNote(db, sample);
}
