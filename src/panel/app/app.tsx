import "./frame.css";
import type { VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { errorMessage } from "../../run/errors";
import type { RunState } from "../../run/state/state";
import { Button } from "../ui/button";
import { BAD } from "../ui/icon";
import { Remark } from "../ui/layout";
import { Asks } from "./asks";
import { Footer } from "./footer";
import { Header } from "./header";
import { Home } from "./home";
import { send } from "./host";
import { atHome } from "./navigation";
import { useRedraw } from "./redraw";
import { store } from "./store";
import { Tabs } from "./tabs";
import { currentView } from "./views";

function RunPage({ state }: { state: RunState }): VNode {
  const view = currentView(state);
  return (
    <>
      <Header state={state} />
      <main>
        <Asks state={state} />
        <Tabs state={state} current={view} />
        <div key={view.id} id="view" class="view" role="tabpanel" aria-labelledby={`tab-${view.id}`}>
          <view.Body state={state} />
        </div>
      </main>
      <Footer state={state} view={view.id} />
    </>
  );
}

export function App(): VNode | null {
  useRedraw();
  const [fault, forget] = useErrorBoundary((error) => console.error(error));
  const { state, generation } = store;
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
  if (generation === 0) return null;
  return state && !atHome.get() ? <RunPage key={generation} state={state} /> : <Home key={generation} state={state} />;
}
