// For a host that reads the user's files itself, and must do so by the engine's rules.

export { createSecretFileRule as secretsIn, isSecret } from "../workspace/guard/secrets";
export { inside } from "../workspace/paths";
export { readJson, readText } from "./setup/user-files";
