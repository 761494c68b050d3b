// The layers of src/, which docs/architecture.md explains. `npm run lint` enforces them.

const NODE = { dependencyTypes: ["core"] };
const folder = (name) => ({ path: `^src/${name}/` });
/** The files at the top of engine/ are its API. */
const API = "^src/engine/[^/]+$";
const SHARED = ["^src/run/", "^src/text/"];

/** A layer imports only from the rows above it. `only` narrows that to a few paths, and `never` rules out more. */
const LAYERS = [
  { name: "run", never: NODE },
  { name: "text", never: NODE },
  { name: "disk" },
  { name: "network" },
  { name: "models" },
  { name: "workspace", never: folder("models") },
  { name: "proposal", never: folder("models") },
  { name: "sandbox", never: folder("models") },
  { name: "recipe", never: folder("models") },
  { name: "reports", never: folder("models") },
  { name: "language", never: folder("models") },
  { name: "store" },
  { name: "agent", never: folder("workspace") },
  { name: "remote", never: folder("models") },
  { name: "tools" },
  { name: "board" },
  { name: "roles" },
  { name: "team" },
  { name: "engine" },
  { name: "acp", only: [...SHARED, API] },
  { name: "cli", only: [...SHARED, API, folder("acp").path] },
  { name: "editor", only: [...SHARED, API] },
  { name: "panel", only: SHARED, never: NODE },
];

function toRules({ name, only, never }, row) {
  const own = folder(name);
  const above = LAYERS.slice(0, row).map((layer) => folder(layer.name).path);
  const outOfReach = { path: "^src/", pathNot: [own.path, ...(only ?? above)] };
  const forbidden = never ? [outOfReach, never] : [outOfReach];
  return forbidden.map((to) => ({ name: `layer-${name}`, severity: "error", from: own, to }));
}

export default {
  forbidden: [
    ...LAYERS.flatMap(toRules),
    {
      name: "vscode-in-editor-only",
      severity: "error",
      from: { pathNot: "^src/editor/" },
      to: { path: "(^|/)vscode(/|$)" },
    },
    {
      name: "folder-is-no-layer",
      severity: "error",
      from: { path: "^src/[^/]+/", pathNot: LAYERS.map(({ name }) => folder(name).path) },
      to: {},
    },
  ],
  options: {
    // TypeScript 7 has no parser that JavaScript can call. So `typescript` is version 6, and `tsc` is @typescript/native.
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
  },
};
