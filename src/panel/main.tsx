import "./jitless";
import "@vscode/codicons/dist/codicon.css";
import "./base.css";
import { render } from "preact";
import { ToPanel } from "../run/protocol/panel-messages";
import { App } from "./frame/app";
import { send } from "./host";
import { receive } from "./store";

window.addEventListener("message", ({ data }) => {
  const message = ToPanel.safeParse(data);
  if (message.success) receive(message.data);
  else console.error("Crewboard's panel was sent a message that it cannot read.", message.error.message);
});

render(<App />, document.body);
void send({ type: "ready" });
