import { resolve } from "node:path";
import type { Host, Project } from "./api";
import { findRun, listRuns } from "./catalogue";
import { createRun } from "./creation";
import { recoverDesk } from "./desk";
import { doctor } from "./doctor";
import { memoryFile, openPlace } from "./home";
import { openRun } from "./run";

export async function openProject(host: Host): Promise<Project> {
  const place = await openPlace(host);
  await recoverDesk(place);
  return {
    folder: resolve(host.folder),
    memoryFile: memoryFile(place),
    async create(request, settings) {
      await recoverDesk(place);
      const { record, preparation } = await createRun(place, request, settings);
      return openRun(place, record, preparation);
    },
    open: async (id) => openRun(place, findRun(place, id)),
    list: () => listRuns(place),
    doctor: (settings) => doctor(place, settings),
  };
}
