import { ASSETS } from "./assets";
import { createBrokeredShell } from "./broker/client";
import type { Shell } from "./shell";

/** Runs commands with the user's own rights. Variables, services, output and processes are handled as in the sandbox. */
export function openUnconfined({ env, assets = ASSETS }: { env: NodeJS.ProcessEnv; assets?: string }): Shell {
  return createBrokeredShell(async () => (await import("./launch")).unconfinedLaunch(env, assets));
}

export function shellName(platform: NodeJS.Platform): string {
  if (platform === "win32") return "Git Bash on Windows";
  return platform === "darwin" ? "bash on macOS" : "bash on Linux";
}
