import type { VNode } from "preact";
import type { ProbeResult } from "../../run/schema/probes";
import type { ProbeComparison } from "../../run/state/probes";
import { describeProbe, describeResponse, nameScreenshot, SIDE_WORDS, SIDES } from "../../run/views/probe-text";
import { send } from "../app/host";
import { Picture } from "../ui/code";
import { BAD, BUSY, GOOD, Icon, IDLE, type Mark, WARN } from "../ui/icon";
import { Disclosure } from "../ui/layout";

const REPLAYING: Mark = { ...BUSY, label: "being replayed" };
const MARKS: Record<ProbeComparison["verdict"], Mark> = {
  proves: { ...GOOD, label: "proves the change" },
  passes: { ...IDLE, label: "proves nothing" },
  fails: { ...BAD, label: "fails" },
  not_run: { ...WARN, label: "not run" },
};

interface Props {
  comparison: ProbeComparison;
  /** Its place among the run's probes. */
  index: number;
}

function Screenshots({ comparison, index }: Props): VNode | null {
  if (!SIDES.some((side) => comparison[side]?.screenshot)) return null;
  return (
    <div class="screenshots">
      {SIDES.map((side) => {
        const image = comparison[side]?.screenshot;
        const open = (): unknown => send({ type: "open_screenshot", file: nameScreenshot(index, side) });
        return (
          <figure key={side}>
            {image ? (
              <button type="button" title="Open in full size" onClick={open}>
                <Picture image={image} alt={`${SIDE_WORDS[side]}: ${comparison.probe.name}`} />
              </button>
            ) : (
              <p class="no-screenshot quiet small">No page</p>
            )}
            <figcaption class="second-line">{SIDE_WORDS[side]}</figcaption>
          </figure>
        );
      })}
    </div>
  );
}

function Observations({ title, result }: { title: string; result?: ProbeResult }): VNode | null {
  const lines = [...(result?.responses.map(describeResponse) ?? []), ...(result?.errors ?? [])];
  if (lines.length === 0) return null;
  return (
    <div>
      <span class="second-line">{title}</span>
      <pre class="code">{lines.join("\n")}</pre>
    </div>
  );
}

export function ProbeView(props: Props & { open: boolean; isReplaying: boolean }): VNode {
  const { comparison, index, open, isReplaying } = props;
  const name = <span class="grow">{comparison.probe.name}</span>;
  if (!comparison.after)
    return (
      <div class="line undisclosed">
        <Icon {...(isReplaying ? REPLAYING : { ...IDLE, label: "not run" })} />
        {name}
      </div>
    );
  const summary = (
    <>
      <Icon {...MARKS[comparison.verdict]} />
      {name}
    </>
  );
  return (
    <Disclosure summary={summary} open={open}>
      {() => (
        <>
          <Screenshots comparison={comparison} index={index} />
          <p class="quiet small">{describeProbe(comparison)}</p>
          {SIDES.map((side) => (
            <Observations key={side} title={SIDE_WORDS[side]} result={comparison[side]} />
          ))}
        </>
      )}
    </Disclosure>
  );
}
