import type { VNode } from "preact";
import type { Call, Step } from "../../run/views/transcript";
import { authorText, durationText } from "../../run/views/wording";
import { Code, Diff, Output } from "../ui/code";
import { BAD, BUSY, Icon, type Mark, WARN } from "../ui/icon";
import { Disclosure, Remark } from "../ui/layout";
import { Markdown } from "../ui/markdown";

const TOOL_ICONS: [RegExp, string][] = [
  [/^read_file$/, "file"],
  [/^(list_files|search)$/, "search"],
  [/_file$/, "edit"],
  [/^run_command$/, "terminal"],
  [/^board_/, "note"],
  [/^(send_message|ask_user)$/, "comment"],
  [/^(finish|submit_.*)$/, "check"],
];

export function toolMark(tool: string): Mark {
  return { icon: TOOL_ICONS.find(([names]) => names.test(tool))?.[1] ?? "tools", tone: "quiet" };
}

function chooseMark({ name, started, result }: Call, working: boolean): Mark {
  if (result?.failed) return { ...BAD, label: "failed" };
  if (started && !result && working) return { ...BUSY, label: "running" };
  return toolMark(name);
}

function CallStep({ call, working }: { call: Call; working: boolean }): VNode {
  const { name, label, input, edits, result } = call;
  const summary = (
    <>
      <Icon {...chooseMark(call, working)} />
      <span class="clipped grow" title={label}>
        {label}
      </span>
      {result && result.ms >= 1000 && <span class="figure">{durationText(result.ms)}</span>}
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => (
        <>
          {input && (edits ? <Diff lines={input.split("\n")} /> : <Code text={input} />)}
          {result && (name === "run_command" ? <Output text={result.text} /> : <Code text={result.text} />)}
        </>
      )}
    </Disclosure>
  );
}

function Folded({ icon, title, text }: { icon: string; title: string; text: string }): VNode {
  const summary = (
    <>
      <Icon icon={icon} tone="quiet" />
      <span class="clipped quiet">{title}</span>
    </>
  );
  return <Disclosure summary={summary}>{() => <Code text={text} />}</Disclosure>;
}

export function StepView({ step, working }: { step: Step; working: boolean }): VNode {
  switch (step.kind) {
    case "call":
      return <CallStep call={step} working={working} />;
    case "prompt":
      return <Folded icon="inbox" title="What it was told" text={step.text} />;
    case "thinking":
      return <Folded icon="lightbulb" title={step.text.slice(0, 200)} text={step.text} />;
    case "text":
      return <Markdown text={step.text} />;
    case "notice":
      return <Remark mark={WARN}>{step.text}</Remark>;
    case "message":
      return (
        <blockquote>
          <p class="quiet small">From {authorText(step.from)}</p>
          <Markdown text={step.text} />
        </blockquote>
      );
  }
}
