import { spawn } from "node:child_process";
import type { Repository } from "./repository.js";

/** Lets Git pack what has piled up, as it does after a commit. Nothing waits for it. */
export async function startMaintenance(repo: Repository): Promise<void> {
  if (!(await repo.isEnabled("maintenance.auto", true))) return;
  const { cwd, env } = repo.git;
  // Our own view ignores replace refs and grafts, and would let Git prune what only they keep.
  const { GIT_NO_REPLACE_OBJECTS, GIT_GRAFT_FILE, ...usual } = env;
  spawn("git", ["maintenance", "run", "--auto", "--quiet"], {
    cwd,
    env: usual,
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  })
    .on("error", () => {})
    .unref();
}
