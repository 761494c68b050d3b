import { PROVIDERS } from "../models/providers";
import { cardsOf } from "../roles/role";
import { type Ledger, notice } from "../run/ledger";
import { serial } from "../run/serial";
import type { RunState } from "../run/state";
import { shellName } from "../sandbox/unconfined";
import { notesForPrompt } from "../store/memory";
import { withBreaker } from "../team/breaker";
import type { Crew } from "../team/crew";
import { work } from "../team/jobs";
import { openServers } from "../team/servers";
import { servicesOf } from "../team/terminal";
import { findRun, runIds, trackRecords } from "./catalogue";
import { memoryFile, type Place } from "./home";
import type { Preparation } from "./preparation";
import { readServers } from "./server-files";
import { withSite } from "./site";

/** A follow-up that never had a plan, such as a question, hands on the hunks of the run before it. */
function lastPlanned(place: Place, id: string): RunState {
  const { state } = findRun(place, id);
  const before = state.planStage !== "approved" && state.after?.run;
  return before && runIds(place).includes(before) ? lastPlanned(place, before) : state;
}

/** Puts a crew together and lets it work. `retry` is absent for a run that has just been created. */
export async function driveRun(place: Place, ledger: Ledger, preparation: Preparation, retry?: boolean): Promise<void> {
  const { settings, models, config, workspace, guidance } = preparation;
  const { state } = ledger;
  if (retry !== undefined) ledger.record({ type: "run_resumed", settings, roles: cardsOf(guidance.roles), retry });
  const { definitions, faults } = readServers(place.folder, config, guidance.roles);
  for (const fault of [...guidance.faults, ...faults]) notice(ledger, fault);
  const services = servicesOf(config);
  const [first] = ledger.events();

  await withSite(place, { ledger, workspace, config, keys: models.keys }, (site) => {
    const keys = [...models.keys, ...PROVIDERS.flatMap(({ keyVariable = "" }) => place.env[keyVariable] || [])];
    const servers = openServers(site, { definitions, env: place.env, keys });
    const crew: Crew = {
      ...{ ...site, models, servers, withHead: serial() },
      images: first?.type === "run_started" ? first.images : [],
      earlier: state.after && !state.head ? lastPlanned(place, state.after.run) : undefined,
      background: {
        ...{ guidance, notes: notesForPrompt(memoryFile(place)), records: trackRecords(place), shell: shellName() },
        services: services.map(({ name }) => name),
        variables: [config, ...services].flatMap(({ env }) => Object.keys(env)),
        protectedGlobs: config.protected,
      },
    };
    return withBreaker(ledger, () => work(crew)).finally(servers.close);
  });
}
