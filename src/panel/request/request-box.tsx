import "./request.css";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { send } from "../app/host";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { Picture } from "../ui/code";
import { isSendKey } from "../ui/fields";
import { WARN } from "../ui/icon";
import { Remark } from "../ui/layout";
import { additions, attachImages, requestImages, requestText } from "./draft";
import { useMentions } from "./mentions";

/** Steps through the earlier requests as a shell's history does, unless that would lose what the user typed. */
function recall(key: string, text: string): boolean {
  const step = { ArrowUp: 1, ArrowDown: -1 }[key];
  const history = ["", ...new Set(store.runs?.map(({ request }) => request))];
  const next = step && history.includes(text) ? history[history.indexOf(text) + step] : undefined;
  if (next !== undefined) requestText.set(next);
  return next !== undefined;
}

function Attachments({ selection, onDeselect }: { selection?: string; onDeselect(): void }): VNode | null {
  const images = requestImages.get();
  if (!selection && images.length === 0) return null;
  return (
    <div class="attachments">
      {selection && (
        <span class="attachment" title={`The selection in ${selection}`}>
          <span class="clipped">{selection.replace(/.*\//, "")}</span>
          <Button icon="close" label="Leave the selection out" onClick={onDeselect} />
        </span>
      )}
      {images.map((image, index) => (
        <span key={index} class="attachment">
          <Picture image={image} alt={`Image ${index + 1}`} />
          <Button
            icon="close"
            label={`Remove image ${index + 1}`}
            onClick={() => requestImages.set(images.toSpliced(index, 1))}
          />
        </span>
      ))}
    </div>
  );
}

/** Where a run starts. A `followUp` builds on the run that is on show, and takes one line until it is used. */
export function RequestBox({ followUp = false }: { followUp?: boolean }): VNode {
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  const [fault, setFault] = useState<string>();
  const [deselected, setDeselected] = useState<string>();
  const [sending, setSending] = useState(false);
  const text = requestText.get();
  const selection = store.editor.selection === deselected ? undefined : store.editor.selection;

  function replace(length: number, inserted: string): void {
    const box = input.current;
    if (!box) return;
    box.focus();
    box.setRangeText(inserted, box.selectionStart - length, box.selectionEnd, "end");
    requestText.set(box.value);
    setCaret(box.selectionStart);
  }
  const mentions = useMentions(text.slice(0, caret), replace);

  useEffect(() => {
    if (followUp) return undefined;
    if (document.hasFocus()) input.current?.focus();
    // The editor may give the page the focus only after it has loaded.
    const take = (): unknown => document.activeElement === document.body && input.current?.focus();
    window.addEventListener("focus", take);
    return () => window.removeEventListener("focus", take);
  }, [additions.count]);

  async function submit(): Promise<void> {
    if (sending || !text.trim()) return;
    setSending(true);
    const images = requestImages.get();
    if (await send({ type: "start", request: text.trim(), images, selection: !!selection, follow_up: followUp })) {
      requestText.set("");
      requestImages.set([]);
    }
    setSending(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const taken = mentions.onKey(event) || recall(event.key, text);
    if (taken || isSendKey(event)) event.preventDefault();
    if (!taken && isSendKey(event)) void submit();
  }

  async function attach(files: FileList | null | undefined): Promise<void> {
    setFault(await attachImages([...(files ?? [])]));
    if (picker.current) picker.current.value = "";
  }

  const label = followUp ? "Ask for a follow-up" : "Describe a feature, or ask a question";
  const idle = followUp && !text && requestImages.get().length === 0;
  const trackCaret = (): void => setCaret(input.current?.selectionStart ?? 0);
  return (
    <div class={`request stack ${followUp ? "follow-up" : ""} ${idle ? "idle" : ""}`}>
      <div class="box">
        <Attachments selection={selection} onDeselect={() => setDeselected(selection)} />
        <textarea
          ref={input}
          aria-label={label}
          aria-autocomplete="list"
          aria-controls={mentions.active && "mentions"}
          aria-activedescendant={mentions.active}
          placeholder={label}
          value={text}
          onInput={({ currentTarget }) => {
            requestText.set(currentTarget.value);
            trackCaret();
          }}
          onKeyDown={onKeyDown}
          onKeyUp={trackCaret}
          onClick={trackCaret}
          onBlur={() => setCaret(0)}
          onPaste={({ clipboardData }) => clipboardData?.getData("text/plain") || attach(clipboardData?.files)}
        />
        <div class="request-tools">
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
          <span class="grow" />
          <Button
            look="primary"
            label="Enter. Shift+Enter starts a new line."
            disabled={sending || !text.trim()}
            onClick={submit}
          >
            {followUp ? "Follow Up" : "Plan It"}
          </Button>
        </div>
        {mentions.list}
      </div>
      <div role="alert">{fault && <Remark mark={WARN}>{fault}</Remark>}</div>
    </div>
  );
}
