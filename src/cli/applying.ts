import type { Applied, Run } from "../engine/index";
import { counted } from "../run/views/wording";
import { EXIT, err, indented, type Output, plain } from "./output";

/** Tells what a decision or an undo came to, and gives the exit code. */
export function reportWrites(
  { written, conflicts }: Applied,
  words: { done: string; nothing: string },
  to: Output,
): number {
  if (conflicts.length === 0) {
    to.say(written.length > 0 ? `${words.done} ${counted(written.length, "file")}.` : words.nothing);
    return EXIT.ok;
  }
  err.say(
    err.paint("red", "Nothing was written, because of these conflicts:"),
    ...conflicts.map(({ path, reason }) => indented(`${path}: ${reason}`)),
    "Put those lines back as they were, or take the rest hunk by hunk with `crewboard review`.",
  );
  return EXIT.attention;
}

/** Accepts every undecided hunk. */
export async function applyProposal(run: Run, { withFixes }: { withFixes?: boolean }, to: Output): Promise<number> {
  const proposal = await run.proposal();
  if (!proposal && run.state.status === "ready") {
    to.say("This run proposes no change.");
    return EXIT.ok;
  }
  const { files = [], fixes = [] } = proposal ?? {};
  const accept = files.flatMap(({ hunks }) => hunks.filter(({ state }) => state === "undecided").map(({ id }) => id));
  const wanted = withFixes ? fixes : [];
  for (const { path } of wanted.filter(({ onRejected }) => onRejected))
    to.say(plain(`Left out a fix to ${path}, because it needs a hunk that you rejected.`));
  const taken = wanted.flatMap(({ finding, onRejected }) => (onRejected ? [] : [finding]));
  const applied = await run.decide({ accept, fixes: taken });
  return reportWrites(applied, { done: "Applied the proposal to", nothing: "There is nothing left to apply." }, to);
}
