import { quotedMessage } from "../../board/quote";
import { identifyDroppedHunk } from "../../proposal/versions";
import type { RunJournal } from "../../run/journal";
import type { EventBody } from "../../run/schema/events";
import { USER } from "../../run/schema/plan";
import type { ProbeResult } from "../../run/schema/probes";
import type { DroppedHunk } from "../../run/schema/revision";
import type { RunState } from "../../run/state/state";
import { escapeForgedNotes, escapeTags } from "../../text/marks";
import { hasMask } from "../../text/masks";
import type { Masker } from "../../workspace/secrets/masker";

// A conversation is folded from the journal, and so is every export. So all that a model is told passes through here,
// whichever tool or brief it came from. A model's own replies stay as they are, since a service verifies them.

const MASK_NOTE = "[Each [secret:…] above hides a real value. Edit around it as usual, and the file keeps the value.]";
/** How the built-in roles end the sentence that explains the tag. */
const TAG_IN_PROSE = "in <user_note>.";

function maskHunk(hunk: DroppedHunk, masker: Masker): DroppedHunk {
  const patch = escapeTags(masker.mask(hunk.patch, hunk.path));
  return patch === hunk.patch ? hunk : { ...hunk, patch, digest: identifyDroppedHunk(hunk) };
}

function maskProbeResult(result: ProbeResult, masker: Masker): ProbeResult {
  return {
    ...result,
    reason: result.reason && masker.mask(result.reason),
    responses: result.responses.map(({ request, status, body }) => ({
      request: masker.mask(request),
      status,
      body: masker.mask(body),
    })),
    errors: result.errors.map((error) => masker.mask(error)),
  };
}

function maskEvent(event: EventBody, masker: Masker, state: RunState): EventBody {
  switch (event.type) {
    case "conversation_started":
      return { ...event, system: masker.mask(escapeForgedNotes(event.system, [TAG_IN_PROSE])) };
    case "prompted": {
      const genuine = state.messages.filter(({ from }) => from === USER).map(quotedMessage);
      return { ...event, text: masker.mask(escapeForgedNotes(event.text, genuine)) };
    }
    case "call_finished": {
      const masked = masker.mask(escapeForgedNotes(event.result.text, []));
      const text = hasMask(masked) && !event.result.failed ? `${masked}\n${MASK_NOTE}` : masked;
      return { ...event, result: { ...event.result, text } };
    }
    case "snapshot_taken":
      return { ...event, dropped: event.dropped.map((hunk) => maskHunk(hunk, masker)) };
    case "probes_ran":
      return {
        ...event,
        results: event.results.map((result) => maskProbeResult(result, masker)),
        app_output: masker.mask(event.app_output),
      };
    default:
      return event;
  }
}

/** The journal as a run's jobs have it: it masks secrets, and user notes that the user did not write. */
export function maskJournal(journal: RunJournal, masker: Masker): RunJournal {
  return {
    ...journal,
    record: (...events) => journal.record(...events.map((event) => maskEvent(event, masker, journal.state))),
  };
}
