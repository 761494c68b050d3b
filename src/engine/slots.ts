// For a host that drives several runs at once. It is apart from index.ts so that the engine can load later.

export { createAgentSlots } from "../agent/slots";
