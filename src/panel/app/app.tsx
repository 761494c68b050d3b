import "./frame.css";
import type { VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { errorMessage } from "../../run/errors";
import type { RunState } from "../../run/state/state";
import { Composer } from "../composer/composer";
import { Dock } from "../composer/dock";
import { Button } from "../ui/button";
import { BAD } from "../ui/icon";
import { Remark } from "../ui/layout";
import { Attempts } from "./attempts";
import { ConversationList } from "./conversation-list";
import { Header } from "./header";
import { send } from "./host";
import { getShownRun } from "./navigation";
import { useRedraw } from "./redraw";
import { store } from "./store";
import { Tabs } from "./tabs";
import { currentView } from "./views";

function ConversationPage({ state }: { state: RunState }): VNode {
  const view = currentView();
  return (
    <>
      <Header state={state} />
      <main>
        {store.attempts && <Attempts rows={store.attempts} shown={state.id} />}
        <Tabs state={state} current={view} />
        <div key={view.id} id="view" class="view" role="tabpanel" aria-labelledby={`tab-${view.id}`}>
          <view.Body state={state} />
        </div>
      </main>
    </>
  );
}

export function App(): VNode | null {
  useRedraw();
  const [fault, forget] = useErrorBoundary((error) => console.error(error));
  if (fault)
    return (
      <main class="page">
        <Remark mark={BAD} boxed>
          <p>The panel met an unexpected error: {errorMessage(fault)}. The run is not affected.</p>
          <div class="buttons">
            <Button onClick={() => send({ type: "ready" }).then(forget)}>Reload the Panel</Button>
          </div>
        </Remark>
      </main>
    );
  if (store.generation === 0) return null;
  const state = getShownRun();
  // The composer is the same element on every page, so that no change takes it from under the user's fingers.
  return (
    <>
      {state ? <ConversationPage key={store.generation} state={state} /> : <ConversationList key="list" />}
      <footer key="footer" class="footer">
        {state && <Dock key={state.id} state={state} />}
        <Composer key="composer" state={state} />
      </footer>
    </>
  );
}
