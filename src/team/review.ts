import { CHARACTERS_PER_TOKEN } from "../agent/conversation";
import { ownSystem } from "../roles/background";
import { handoffAsText } from "../roles/handoff";
import { reviewHandoff } from "../roles/review-brief";
import { roleNamed } from "../roles/roster";
import { type Crew, modelFor, type Shift } from "./crew";
import { flagHead } from "./flagging";
import { headOf } from "./head";
import { runMember } from "./member";
import { reachOf } from "./reach";
import { REVIEWER_TOOLS } from "./toolbox";
import { copyOwner, openWorkbench } from "./workbench";

const DIFF_CHARACTERS = 240_000;

export async function review(crew: Crew, shift: Shift): Promise<void> {
  const { ledger, workspace, background, images } = crew;
  const { state } = ledger;
  const { objects } = workspace;
  const { commit, tree } = headOf(state);
  const base = state.base?.commit ?? commit;
  const role = roleNamed(background.guidance.roles, "reviewer");
  const [model, patch, changes] = await Promise.all([
    modelFor(crew, role),
    objects.patch(base, commit, { exact: false }),
    objects.changes(base, commit),
    flagHead(crew),
  ]);
  const room = Math.min(DIFF_CHARACTERS, Math.floor((model.model.contextTokens * CHARACTERS_PER_TOKEN) / 3));
  const diff = { patch: Buffer.from(patch).toString(), files: changes.map(({ path }) => path), room };

  const opening = workspace
    .claimCopy(copyOwner(state, "review"), commit)
    .then((copy) => ({ ...openWorkbench(crew, copy), ...reachOf(crew, copy), crew, tree }));
  // The model is asked while the copy is made. A failure to make it surfaces at the first call, or below.
  opening.catch(() => {});
  try {
    const stop = await runMember(crew, shift, {
      ...{ id: role.name, role, model, offered: REVIEWER_TOOLS, context: () => opening },
      brief() {
        const handoff = reviewHandoff(state, background, diff);
        return { system: ownSystem(role, background), text: handoffAsText(handoff), images, handoff };
      },
    });
    if (stop)
      ledger.record({
        type: "stage_failed",
        agent: role.name,
        stop: { ...stop, message: `There is no review. ${stop.message}` },
      });
  } finally {
    await (await opening).copy.release();
  }
}
