import "./transcript.css";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Streamed } from "../../run/schema/events";
import type { Step } from "../../run/views/transcript";
import { counted } from "../../run/views/wording";
import { send } from "../app/host";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { Output } from "../ui/code";
import { useFollowEnd } from "../ui/follow-end";
import { BUSY } from "../ui/icon";
import { Remark } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { StepView } from "./steps";

function SettledStep({ step, working }: { step: Step; working: boolean }): VNode {
  return useMemo(() => <StepView step={step} working={working} />, [step, working]);
}

function Live({ kind, text }: Streamed): VNode {
  if (kind === "output") return <Output text={text} />;
  return kind === "thinking" ? <p class="quiet verbatim">{text.slice(-600)}</p> : <Markdown text={text} />;
}

interface Props {
  agent: string;
  working: boolean;
  /** Stands above the first step. */
  children?: ComponentChildren;
}

/** What one agent said and did, a page at a time. It follows the newest step until the user scrolls away. */
export function TranscriptView({ agent, working, children }: Props): VNode {
  const [until, setUntil] = useState<number>();
  const follow = useFollowEnd(working, until);
  useLayoutEffect(() => {
    void send({ type: "watch", agent, until });
    return () => {
      store.transcript = undefined;
      void send({ type: "watch" });
    };
  }, [agent, until]);

  function turnTo(page: number | undefined): void {
    setUntil(page);
    follow.ref.current?.focus();
  }

  const transcript =
    store.transcript?.agent === agent && store.transcript.until === until ? store.transcript : undefined;
  const { steps = [], earlier = 0, live = [] } = transcript ?? {};
  const latest = until === undefined;
  const inCall = steps.some((step) => step.kind === "call" && step.started && !step.result);
  return (
    <section
      class="page transcript"
      aria-label={`Steps of ${agent}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
      tabIndex={0}
      {...follow}
    >
      {children}
      {earlier > 0 && (
        <Button look="link" onClick={() => turnTo(earlier)}>
          Show {counted(earlier, "earlier step")}
        </Button>
      )}
      {steps.map((step, index) => (
        <SettledStep key={earlier + index} step={step} working={working} />
      ))}
      {latest && live.map((streamed) => <Live key={streamed.kind} {...streamed} />)}
      {latest && (!transcript || (working && !inCall && live.length === 0)) && (
        <Remark mark={BUSY}>
          <span class="quiet">{transcript ? "Thinking" : "Loading"}</span>
        </Remark>
      )}
      {!latest && (
        <Button look="link" onClick={() => turnTo(undefined)}>
          Back to the latest steps
        </Button>
      )}
    </section>
  );
}
