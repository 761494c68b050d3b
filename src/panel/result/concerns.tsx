import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { listConcerns } from "../../run/views/outcome";
import { send } from "../app/host";
import { showAgent } from "../app/navigation";
import { Button } from "../ui/button";
import { WARN } from "../ui/icon";
import { Paged, Remark, Section } from "../ui/layout";

export function Concerns({ state }: { state: RunState }): VNode | null {
  const concerns = listConcerns(state);
  if (concerns.length === 0) return null;
  return (
    <Section title="Needs attention" remark={concerns.length}>
      <div class="stack roomy">
        <Paged items={concerns}>
          {({ text, path, task }) => (
            <Remark key={`${path} ${task} ${text}`} mark={WARN}>
              <p>{text}</p>
              {path && (
                <Button look="link" onClick={() => send({ type: "review", path })}>
                  {path}
                </Button>
              )}
              {task && (
                <Button look="link" onClick={() => showAgent(task)}>
                  Open {task}
                </Button>
              )}
            </Remark>
          )}
        </Paged>
      </div>
    </Section>
  );
}
