import "./transcript.css";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Streamed } from "../../run/schema/events";
import type { Step } from "../../run/views/transcript";
import { counted } from "../../run/views/wording";
import { send } from "../app/host";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { Output } from "../ui/code";
import { BUSY } from "../ui/icon";
import { Remark } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { StepView } from "./steps";

const NEAR_END_PX = 40;

function SettledStep({ step, working }: { step: Step; working: boolean }): VNode {
  return useMemo(() => <StepView step={step} working={working} />, [step, working]);
}

function Live({ kind, text }: Streamed): VNode {
  if (kind === "output") return <Output text={text} />;
  return kind === "text" ? <Markdown text={text} /> : <p class="quiet verbatim">{text.slice(-600)}</p>;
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
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(working);
  useLayoutEffect(() => {
    void send({ type: "watch", agent, until });
    return () => {
      store.transcript = undefined;
      void send({ type: "watch" });
    };
  }, [agent, until]);
  useEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });

  function turnTo(page: number | undefined): void {
    following.current = true;
    setUntil(page);
    scroller.current?.focus();
  }
  function noteScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    following.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  }

  const transcript =
    store.transcript?.agent === agent && store.transcript.until === until ? store.transcript : undefined;
  const { steps = [], earlier = 0, live = [] } = transcript ?? {};
  const latest = until === undefined;
  const inCall = steps.some((step) => step.kind === "call" && step.started && !step.result);
  return (
    <section
      ref={scroller}
      class="page transcript"
      aria-label={`Steps of ${agent}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
      tabIndex={0}
      onScrollEnd={({ currentTarget }) => noteScroll(currentTarget)}
      onWheel={({ deltaY }) => {
        following.current &&= deltaY >= 0;
      }}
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
