import "./timeline.css";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ENGINE } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import { Activity, type Lane, runTime, sampleCells, sumActivities, wallTime } from "../../run/views/timeline";
import { authorText, counted, durationText } from "../../run/views/wording";
import { send } from "../app/host";
import { persisted } from "../app/persisted";
import { redraw } from "../app/redraw";
import { isWorking } from "../app/status";
import { store } from "../app/store";
import { entryMark, Versions } from "../blackboard/entry";
import { Messages } from "../blackboard/messages";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { Disclosure, dotted, Empty, Paged, Section } from "../ui/layout";

const CELLS = 240;
const STOPS = 200;
const WORDS: Record<Activity, string> = { model: "model", tool: "tools", waiting: "waiting" };

/** On the run's clock. Without one, the view follows the present. */
const moment = persisted<number | undefined>("moment", undefined);

/** One path for all the stretches of an activity. Waiting is drawn thin, so colour is not the only sign. */
function drawBars(cells: (Activity | undefined)[], activity: Activity): string {
  const [top, height] = { model: [0, 12], tool: [2, 8], waiting: [5, 2] }[activity];
  const marks = cells.map((cell) => (cell === activity ? "x" : " ")).join("");
  return [...marks.matchAll(/x+/g)]
    .map(({ index, 0: run }) => `M${index},${top}h${run.length}v${height}H${index}z`)
    .join("");
}

function LaneView({ lane, length }: { lane: Lane; length: number }): VNode {
  const cells = sampleCells(lane, length, CELLS);
  const totals = sumActivities(lane, length);
  const spent = Activity.options.filter((activity) => totals[activity] > 0);
  const summary = spent.map((activity) => `${WORDS[activity]} ${durationText(totals[activity])}`).join(", ");
  return (
    <div class="lane" title={summary}>
      <span class="clipped">{lane.agent === ENGINE ? "checks" : lane.agent}</span>
      <svg viewBox={`0 0 ${CELLS} 12`} preserveAspectRatio="none" role="img" aria-label={summary}>
        {spent.map((activity) => (
          <path key={activity} class={`spent-${activity}`} d={drawBars(cells, activity)} />
        ))}
      </svg>
      <span class="figure">{durationText(totals.model + totals.tool)}</span>
    </div>
  );
}

function BoardThen({ state, at }: { state: RunState; at: number }): VNode {
  const entries = state.board
    .map((entry) => ({ ...entry, history: entry.history.filter((version) => version.at <= at) }))
    .filter(({ history }) => history.length > 0);
  const messages = state.messages.filter((message) => message.at <= at);
  return (
    <div>
      <Paged items={entries}>
        {(entry) => (
          <Disclosure
            key={entry.key}
            summary={
              <>
                <Icon {...entryMark(entry)} />
                <span class="clipped grow">{entry.key}</span>
                <span class="figure">
                  {dotted(authorText(entry.history.at(-1)?.author ?? ""), `v${entry.history.length}`)}
                </span>
              </>
            }
          >
            {() => <Versions entry={entry} />}
          </Disclosure>
        )}
      </Paged>
      {messages.length > 0 && (
        <Disclosure summary={counted(messages.length, "message")}>{() => <Messages messages={messages} />}</Disclosure>
      )}
      {entries.length + messages.length === 0 && <p class="quiet">Nothing had been posted.</p>}
    </div>
  );
}

export function TimelineView({ state }: { state: RunState }): VNode {
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    if (!store.timeline) void send({ type: "load_timeline" }).then((ok) => setFailed(!ok));
    const clock = setInterval(redraw, 1000);
    return () => clearInterval(clock);
  }, []);
  const { timeline } = store;
  if (!timeline)
    return failed ? (
      <Empty icon="error">The run's record could not be read.</Empty>
    ) : (
      <Empty icon="loading~spin">Reading the run's record.</Empty>
    );

  const length = isWorking(state) ? runTime(timeline, Date.now() + store.skew) : timeline.length;
  const lanes = timeline.lanes.filter(({ spans, open }) => open || spans.length > 0);
  const time = moment.get();
  const share = time === undefined ? 1 : time / Math.max(length, 1);
  const at = time === undefined ? Number.POSITIVE_INFINITY : wallTime(timeline, time);
  const timeText = durationText(time ?? length);
  return (
    <div class="page">
      <div class="stack roomy">
        <div class="legend quiet small">
          {Activity.options.map((activity) => (
            <span key={activity}>
              <i class={`spent-${activity}`} /> {WORDS[activity]}
            </span>
          ))}
        </div>
        <div class="lanes">
          {lanes.map((lane) => (
            <LaneView key={lane.agent} lane={lane} length={length} />
          ))}
          <div class="scrubber">
            <span class="needle" style={{ left: `${share * 100}%` }} />
            <input
              type="range"
              aria-label="Moment"
              aria-valuetext={timeText}
              max={STOPS}
              value={Math.round(share * STOPS)}
              onInput={({ currentTarget: { valueAsNumber: stop } }) =>
                moment.set(stop === STOPS ? undefined : (stop / STOPS) * length)
              }
            />
            <span class="axis figure" title="Time for which the run was stopped, or awaited approval, is left out.">
              <span>0s</span>
              <span>{durationText(length)}</span>
            </span>
          </div>
        </div>
      </div>
      <Section
        title={time === undefined ? "The board now" : "The board then"}
        remark={time === undefined ? undefined : `at ${timeText}`}
        tools={
          time !== undefined && <Button icon="discard" label="Back to now" onClick={() => moment.set(undefined)} />
        }
      >
        {time === undefined && <p class="quiet small">Choose a moment above to see it as it was then.</p>}
        <BoardThen state={state} at={at} />
      </Section>
    </div>
  );
}
