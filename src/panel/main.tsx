import "./app/jitless";
import "@vscode/codicons/dist/codicon.css";
import "./base.css";
import { render } from "preact";
import { ToPanel } from "../run/protocol/panel-messages";
import { App } from "./app/app";
import { guardDoubleClicks } from "./app/double-clicks";
import { send } from "./app/host";
import { receive } from "./app/receive";

window.addEventListener("message", ({ data }) => {
  const message = ToPanel.safeParse(data);
  if (message.success) receive(message.data);
  else console.error("Crewboard's panel was sent a message that it cannot read.", message.error.message);
});

guardDoubleClicks();
render(<App />, document.body);
void send({ type: "ready" });
