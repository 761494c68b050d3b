import "./composer.css";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { typedPart } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import type { RunState } from "../../run/state/state";
import { hasEnded } from "../../run/views/phase";
import { isReplay } from "../app/status";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { WARN } from "../ui/icon";
import { Remark } from "../ui/layout";
import { Attachments } from "./attachments";
import { deliverDraft } from "./deliver";
import { addressTo, attachImages, focusRequests, getDraft, getRecipient, updateDraft } from "./draft";
import { useMentions } from "./mentions";
import { describeSending, explainIfGone, TO_PLANNER } from "./recipient";
import { ModelChoice, ReplayBar, StopButton, TurnStatus } from "./turn-status";

/** The latest first. */
function listEarlierRequests(state: RunState | undefined): string[] {
  if (!state) return store.conversations?.map(({ title }) => title) ?? [];
  return [...(store.history?.earlier ?? []), state].map(({ request }) => typedPart(request)).reverse();
}

/** Steps through the earlier requests as a shell's history does, unless that would lose what the user typed. */
function recall(state: RunState | undefined, key: string, text: string): string | undefined {
  const step = { ArrowUp: 1, ArrowDown: -1 }[key];
  const history = ["", ...new Set(listEarlierRequests(state))];
  return step && history.includes(text) ? history[history.indexOf(text) + step] : undefined;
}

function useFocusRequests(input: { current: HTMLElement | null }): void {
  useEffect(() => {
    function focusIfIdle(): void {
      if (document.activeElement === document.body) input.current?.focus();
    }
    if (document.hasFocus()) input.current?.focus();
    // The editor may give the page the focus only after it has loaded.
    window.addEventListener("focus", focusIfIdle);
    return () => window.removeEventListener("focus", focusIfIdle);
  }, [focusRequests.count]);
}

/** The panel's one message box. Without `state`, it starts a new conversation. */
export function Composer({ state }: { state?: RunState }): VNode {
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  const [imageFault, setImageFault] = useState<string>();
  const [deselected, setDeselected] = useState<string>();
  const [sending, setSending] = useState(false);
  useFocusRequests(input);

  const { text } = getDraft();
  const to = getRecipient(state);
  const gone = explainIfGone(state, to);
  const label = describeSending(state, to);
  const selection = to.kind === PLANNER && store.editor.selection !== deselected ? store.editor.selection : undefined;
  const canSend = !sending && !gone && text.trim() !== "";
  const startsTurn = to.kind === PLANNER && (!state || hasEnded(state));

  const setText = (typed: string): void => updateDraft({ text: typed, to: typed ? to : undefined });
  const trackCaret = (): void => setCaret(input.current?.selectionStart ?? 0);

  function replace(length: number, inserted: string): void {
    const box = input.current;
    if (!box) return;
    box.focus();
    box.setRangeText(inserted, box.selectionStart - length, box.selectionEnd, "end");
    setText(box.value);
    trackCaret();
  }
  const mentions = useMentions(text.slice(0, caret), replace);

  async function submit({ attempts = false } = {}): Promise<void> {
    if (!canSend) return;
    setSending(true);
    setImageFault(undefined);
    await deliverDraft(state, to, { selection: selection !== undefined, attempts });
    setSending(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const wasForMentions = mentions.onKey(event);
    const recalled = wasForMentions ? undefined : recall(state, event.key, text);
    const sends = !wasForMentions && event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (wasForMentions || sends || recalled !== undefined) event.preventDefault();
    if (recalled !== undefined) setText(recalled);
    if (sends) void submit();
  }

  async function attach(files: FileList | null | undefined): Promise<void> {
    setImageFault(await attachImages([...(files ?? [])]));
    if (picker.current) picker.current.value = "";
  }

  function onPaste({ clipboardData }: ClipboardEvent): void {
    if (!clipboardData?.getData("text/plain")) void attach(clipboardData?.files);
  }

  if (state && isReplay(state)) return <ReplayBar state={state} />;
  return (
    <div class="composer stack">
      <div role="alert">
        {imageFault && <Remark mark={WARN}>{imageFault}</Remark>}
        {gone && (
          <Remark mark={WARN}>
            <p>{gone} Your text has not been sent.</p>
            <Button look="link" onClick={() => addressTo(TO_PLANNER)}>
              Address it to the planner
            </Button>
          </Remark>
        )}
      </div>
      <div class="box">
        <Attachments to={to} selection={selection} onDeselect={() => setDeselected(selection)} />
        <textarea
          ref={input}
          aria-label={label}
          aria-autocomplete="list"
          aria-controls={mentions.active && "mentions"}
          aria-activedescendant={mentions.active}
          placeholder={label}
          value={text}
          onInput={({ currentTarget }) => {
            setText(currentTarget.value);
            trackCaret();
          }}
          onKeyDown={onKeyDown}
          onKeyUp={trackCaret}
          onClick={trackCaret}
          onBlur={() => setCaret(0)}
          onPaste={onPaste}
        />
        <div class="composer-tools">
          {state ? <TurnStatus state={state} /> : <ModelChoice />}
          {state && <StopButton state={state} />}
          <Button
            icon="mention"
            label="Mention a file or the problems"
            onClick={() => replace(0, /\S$/.test(text.slice(0, input.current?.selectionStart)) ? " @" : "@")}
          />
          <Button icon="file-media" label="Attach images" onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            accept="image/*"
            multiple
            hidden
            onChange={() => attach(picker.current?.files)}
          />
          {startsTurn && (
            <Button
              icon="layers"
              label="Send as several attempts"
              disabled={!canSend}
              onClick={() => submit({ attempts: true })}
            />
          )}
          <Button icon={sending ? "loading~spin" : "send"} label="Send" disabled={!canSend} onClick={() => submit()} />
        </div>
        {mentions.list}
      </div>
    </div>
  );
}
