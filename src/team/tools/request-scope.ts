import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { Refusal } from "../../run/errors";
import { globFault, overlap } from "../../run/glob";
import { toRepositoryPath } from "../../run/package-paths";
import { isOpen } from "../../run/state/queries";
import type { Worker } from "../agents/worker";
import { askToWriteOutside, needsConsentToWrite } from "../policy/outside-writes";
import { protection } from "../policy/write-scope";

export const requestScope = defineTool({
  name: "request_scope",
  description: "Add paths or globs to your scope. Granted unless an unfinished task owns them.",
  input: z.object({ paths: z.array(z.string()).min(1).max(50), reason: z.string() }),
  label: ({ paths }) => `Asking for ${paths.join(", ")}`,
  async run({ paths }, worker: Worker, call) {
    const { journal, task, runContext } = worker;
    const { state } = journal;
    for (const glob of paths) {
      const fault = globFault(toRepositoryPath(state.prefix, glob)) ?? protection(state, runContext.config, glob);
      if (fault) throw new Refusal(`Nothing was granted: "${glob}" ${fault}.`);
      await askToWriteOutside(journal, glob, call);
      if (needsConsentToWrite(state, glob))
        throw new Refusal(
          `Nothing was granted: the user has not allowed changes to ${glob}, outside the opened folder.`,
        );
    }
    const refuseIfOwned = (): void => {
      for (const other of state.tasks) {
        const shared = other !== task && isOpen(other) && overlap(paths, other.spec.owns);
        if (shared)
          throw new Refusal(
            `Nothing was granted: ${shared[0]} belongs to ${other.spec.id}, which has not finished. Tell it what you need with send_message, or wait_for it and ask again.`,
          );
      }
    };
    refuseIfOwned();
    // The last owner may have changed those files since this copy was made.
    const updated = await worker.update();
    refuseIfOwned();
    return call.conclude([{ type: "scope_granted", task: call.agent, globs: paths }], `Granted.${updated}`);
  },
});
