import { type RepositoryOptions, withRepository } from "../ledger/ledger.js";
import { seeHelp } from "../util/commands/hints.js";
import { invalidValue } from "../util/errors.js";
import { keyword, requireSchema } from "../util/schema-check.js";
import type { HookChange } from "./hook-change.js";
import { installPushHook, removePushHook } from "./push-hook.js";
import { installStopHook, removeStopHook } from "./stop-hook.js";

export interface HooksOptions extends RepositoryOptions {
  /** `claude`: its Stop hook, in place of Git's pre-push hook. */
  agent?: string;
}

export interface HookChanges {
  hooks: HookChange[];
}

function isForAgent({ agent }: HooksOptions): boolean {
  return (
    agent !== undefined && requireSchema(keyword(["claude"]), agent, "--agent", seeHelp("hooks")) === "claude"
  );
}

/** With `block`, the pre-push hook refuses a push that the gate would fail; left out, it keeps its way. No hook is replaced. */
export function installHooks(options: HooksOptions & { block?: boolean } = {}): Promise<HookChanges> {
  return withRepository(options, async (repo) => {
    if (!isForAgent(options)) return { hooks: [await installPushHook(repo, options.block)] };
    if (options.block)
      throw invalidValue(
        "--block",
        "is about the pre-push hook, so it cannot go with --agent",
        seeHelp("hooks install"),
      );
    return { hooks: [installStopHook(repo.root)] };
  });
}

/** Takes out every hook of ours, or only the agent's. */
export function removeHooks(options: HooksOptions = {}): Promise<HookChanges> {
  return withRepository(options, async (repo) => {
    if (isForAgent(options)) return { hooks: [removeStopHook(repo.root)] };
    const ofAgent = repo.layout.root ? [removeStopHook(repo.layout.root)] : [];
    return { hooks: [await removePushHook(repo), ...ofAgent] };
  });
}
