import { takeAsksInTurn } from "../engine/asks";
import type { Run } from "../engine/index";
import { errorMessage } from "../run/errors";
import { type Ask, PLAN_ANSWERS, REFUSE } from "../run/schema/asks";
import type { RunState } from "../run/state/state";
import { prose } from "../run/views/markdown";
import { renderPlan } from "../run/views/plan-text";
import { fenced } from "../run/views/verdict-text";
import { authorText } from "../run/views/wording";
import { asText, type Editor, type Option } from "./editor";

// What a run asks the user, as permission requests. The protocol lets the user type only between prompts, so an
// answer in their own words pauses the run, and is their next message.

const OWN_WORDS: Option = { name: "Answer in a message", kind: "reject_once" };
const PLAN_OPTIONS: Option[] = [
  { name: PLAN_ANSWERS.approve, kind: "allow_once" },
  { name: PLAN_ANSWERS.discard, kind: "reject_once" },
  OWN_WORDS,
];

/** Of an ask's ways to allow and to refuse, the first is the narrowest. */
function toOption(name: string, index: number): Option {
  if (name.startsWith(REFUSE)) return { name, kind: name === REFUSE ? "reject_once" : "reject_always" };
  return { name, kind: index === 0 ? "allow_once" : "allow_always" };
}

async function askQuestion(editor: Editor, ask: Ask, signal: AbortSignal): Promise<string | undefined> {
  const title = `${authorText(ask.agent)} asks: ${ask.text}`;
  editor.say(prose(title));
  const options = ask.options.map((name): Option => ({ name, kind: "allow_once" }));
  const chosen = options.length > 0 ? await editor.choose({ title }, [...options, OWN_WORDS], signal) : OWN_WORDS.name;
  return chosen === OWN_WORDS.name && editor.hasForms ? editor.askForText(title, signal) : chosen;
}

function putToUser(editor: Editor, state: RunState, ask: Ask, signal: AbortSignal): Promise<string | undefined> {
  if (ask.kind === "question") return askQuestion(editor, ask, signal);
  if (ask.kind === "plan" && state.plan) {
    editor.say(renderPlan(state, state.plan));
    return editor.choose({ title: "Build this plan?" }, PLAN_OPTIONS, signal);
  }
  const content = ask.detail ? [{ type: "content" as const, content: asText(fenced(ask.detail)) }] : [];
  return editor.choose({ title: ask.text, content }, ask.options.map(toOption), signal);
}

/** Puts each ask to the user, one at a time. Gives the function that ends this. */
export function followAsks(editor: Editor, run: Run): () => void {
  return takeAsksInTurn(run, async (ask, signal) => {
    try {
      const answer = await putToUser(editor, run.state, ask, signal);
      if (signal.aborted) return;
      if (answer !== undefined && answer !== OWN_WORDS.name)
        return await run.steer({ type: "answer", id: ask.id, answer });
    } catch (error) {
      editor.say(prose(errorMessage(error)));
    }
    await run.steer({ type: "stop_run" });
  });
}
