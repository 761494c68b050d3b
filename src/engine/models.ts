// For a host that lets the user choose a model, or that has a provider of its own.
// It is apart from index.ts so that such a host need not load the whole engine.

export { diagnoseModel } from "../models/diagnose";
export { estimateUsage } from "../models/estimate";
export { CUT_OFF } from "../models/failures";
export type { Failure, Listener, Model, ModelRequest, Outcome } from "../models/model";
export type { ListedModel, Provider, Service } from "../models/provider";
export { PROVIDERS } from "../models/providers";
export { findProvider } from "../models/route";
export { resolveAddress, resolveService } from "../models/service";
export { listTexts, NO_OUTPUT, NO_REPLY, textOr, toInputObject } from "../models/wire";
