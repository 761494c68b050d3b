// For a host that reads the user's files itself, and must do so by the engine's rules.

export { createSecretFileRule, isSecret } from "../workspace/guard/secrets";
export { inside } from "../workspace/paths";
export { createMasker } from "../workspace/secrets/masker";
export { readJson, readText } from "./setup/user-files";
