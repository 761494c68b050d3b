import type { Command } from "commander";
import { type DriveOptions, toSettings, withSettingOptions } from "../options";
import { holdingSignals } from "../signals";

export function addAcpCommand(program: Command): void {
  const command = program.command("acp").description("serve an editor through the Agent Client Protocol");
  withSettingOptions(command).action(async (options: DriveOptions) => {
    const { serveAcp } = await import("../../acp/serve");
    await holdingSignals((signal) => serveAcp((run) => toSettings(options, run?.state.settings), signal));
    process.stdin.destroy();
  });
}
