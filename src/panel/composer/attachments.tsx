import type { VNode } from "preact";
import type { Recipient } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import { authorText } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Picture } from "../ui/code";
import { addressTo, getDraft, updateDraft } from "./draft";
import { TO_PLANNER } from "./recipient";

interface Props {
  to: Recipient;
  selection?: string;
  onDeselect(): void;
}

/** What goes with the text, and whom it goes to if that is not the planner. */
export function Attachments({ to, selection, onDeselect }: Props): VNode {
  const { images } = getDraft();
  return (
    <div class="attachments">
      {to.kind !== PLANNER && (
        <span class="attachment recipient">
          <span class="clipped">{to.kind === "question" ? `Answer to ${authorText(to.agent)}` : `To ${to.agent}`}</span>
          <Button icon="close" label="Write to the planner instead" onClick={() => addressTo(TO_PLANNER)} />
        </span>
      )}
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
            onClick={() => updateDraft({ images: images.toSpliced(index, 1) })}
          />
        </span>
      ))}
    </div>
  );
}
