import { createHash } from "node:crypto";
import { askUser, notice, type RunJournal, type Waiter } from "../../run/journal";
import { ALLOW, type Ask, REFUSE } from "../../run/schema/asks";
import type { Consents } from "../../store/consents";

/** Something that a project's own files ask for, and that needs the user's consent. */
export interface Want {
  /** These two name it in the stored consents, so it is asked for again if either changes. */
  text: string;
  detail: string;
  /** Flags that allow it without a question. */
  flags: string[];
  /** It is an MCP server, which the user can refuse while allowing the rest. */
  isServer?: boolean;
  /** Most runs can do without it, so a refusal is not worth a notice. */
  isOptional?: boolean;
}

/** Asks for all that a project wants in one question, when the first of it is needed, and keeps the answer. */
export interface ConsentCard {
  /** `list` gives wants that no flag has allowed. It is called only if there is a question to ask. */
  add(list: () => Want[] | Promise<Want[]>): void;
  /** Without a waiter it asks nothing, and goes by the answers so far. */
  isAllowed(want: Want, waiter?: Waiter): Promise<boolean>;
}

const ALLOW_NO_SERVER = "Allow all but the MCP servers";
const NEVER = "Refuse, and do not ask again";

const toGrant = ({ text, detail }: Want): string => `${text} ${detail}`;
const toRefusal = (want: Want): string => `never ${toGrant(want)}`;

function toQuestion(wants: readonly Want[]): Pick<Ask, "text" | "detail" | "options"> {
  const [first] = wants;
  if (first && wants.length === 1) return { text: first.text, detail: first.detail, options: [ALLOW, REFUSE, NEVER] };
  const isMixed = wants.some(({ isServer }) => isServer) && wants.some(({ isServer }) => !isServer);
  // A long card scrolls, and what matters most must not be out of sight.
  const serversFirst = [...wants.filter(({ isServer }) => isServer), ...wants.filter(({ isServer }) => !isServer)];
  return {
    text: `This project asks for ${wants.length} things. What you allow is remembered for it.`,
    detail: serversFirst.map(({ text, detail }) => `${text}\n${detail.replace(/^/gm, "    ")}`).join("\n\n"),
    options: [ALLOW, ...(isMixed ? [ALLOW_NO_SERVER] : []), REFUSE, NEVER],
  };
}

export function createConsentCard(journal: RunJournal, consents: Consents): ConsentCard {
  const sources: (() => Want[] | Promise<Want[]>)[] = [];
  const refusedForNow = new Set<string>();

  function isOpen(want: Want): boolean {
    return !consents.has(toGrant(want)) && !consents.has(toRefusal(want)) && !refusedForNow.has(toGrant(want));
  }

  function keepAnswer(want: Want, answer: string): void {
    if (answer === ALLOW || (answer === ALLOW_NO_SERVER && !want.isServer)) consents.add(toGrant(want));
    else if (answer === REFUSE) refusedForNow.add(toGrant(want));
    else consents.add(toRefusal(want));
  }

  async function ask(needed: Want, waiter: Waiter): Promise<void> {
    const listed = (await Promise.all(sources.map((list) => list()))).flat();
    const wants = [...new Map([...listed, needed].map((want) => [toGrant(want), want])).values()].filter(isOpen);
    if (wants.length === 0) return;
    // Agents that come at the same time find the same wants, and so wait for the same question.
    const topic = createHash("sha256").update(wants.map(toGrant).join("\0")).digest("hex");
    const answer = await askUser(
      journal,
      { ...waiter, key: "project" },
      { kind: "consent", topic, ...toQuestion(wants) },
    );
    if (answer !== null) for (const want of wants) keepAnswer(want, answer);
  }

  return {
    add: (list) => sources.push(list),
    async isAllowed(want, waiter) {
      if (!waiter) return consents.has(toGrant(want));
      if (isOpen(want) && !journal.state.settings.unattended) await ask(want, waiter);
      if (consents.has(toGrant(want))) return true;
      const why = isOpen(want) ? "Nobody was there to agree, so this was refused" : "You have refused this for good";
      if (!want.isOptional && !refusedForNow.has(toGrant(want)))
        notice(journal, `${want.text} ${why}: ${want.detail} To allow it, run with ${want.flags.join(" ")}.`);
      return false;
    },
  };
}
