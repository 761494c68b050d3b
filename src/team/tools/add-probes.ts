import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { Probe } from "../../run/schema/probes";
import { counted } from "../../run/views/wording";
import { refuseMasks } from "../../text/masks";
import type { Recording } from "../../tools/context";

export const addProbes = defineTool({
  name: "add_probes",
  description:
    'Hand in probes of what a user sees or calls. They run in order on the old app and the new, where each must pass. A step has one action: {open: path}, {click}, {fill, value} or {press} as in view_page, or {request: "POST /path", body, headers}. It can expect a status, and text to see or not_see in the page or the answer. {{id}} is that field of an earlier JSON answer. Each has its own cookies and confirms dialogs. A known name replaces its probe.',
  input: z.object({
    start: z
      .string()
      .trim()
      .optional()
      .describe("Builds and serves the app on $PORT, with its data files in $DATA_DIR. Needed only the first time"),
    port: z.number().int().min(1).max(65_535).optional().describe("Only if the app cannot use $PORT"),
    probes: z.array(Probe).default([]),
    remove: z.array(z.string()).default([]),
  }),
  label: ({ probes }) => (probes.length > 0 ? `Handing in ${counted(probes.length, "probe")}` : "Changing the probes"),
  run(input, { journal: { state } }: Recording, call) {
    const { start, port, probes, remove } = input;
    refuseMasks(JSON.stringify(input), "a probe");
    const known = state.probing;
    const app = start ? { start, port } : known.app && { ...known.app, port: port ?? known.app.port };
    if (!app) throw new Refusal("Give the command that starts the app as `start`.");

    const kept = known.probes.filter(({ name }) => !remove.includes(name));
    const all = new Map([...kept, ...probes].map((probe) => [probe.name, probe]));
    if (all.size > LIMITS.probes || JSON.stringify([app, ...all.values()]).length > LIMITS.probeCharacters)
      throw new Refusal(
        `A run has at most ${LIMITS.probes} probes, of ${LIMITS.probeCharacters} characters in all. Leave the details to tests.`,
      );
    return call.conclude(
      [{ type: "probes_changed", by: call.agent, app, probes, removed: remove }],
      `The probes are now: ${[...all.keys()].join("; ") || "none"}`,
    );
  },
});
