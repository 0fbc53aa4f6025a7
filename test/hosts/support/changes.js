// Changes for the scripted model, and the statuses that they get.
import { FILE } from "./forge.js";

export const tries = (line) => ({ [FILE]: `// Tries\n${line}\n` });
export const BUG = tries("let tries = 6; // BUG sixth");
export const SOUND = tries("let tries = 5;");
export const PASSED = "success: Passed";
export const BLOCKED = "failure: Blocked by 1 finding";

/** A pull request that has been opened, and has had its run. */
export async function opened(host, ...proposal) {
  const pull = host.propose(...proposal);
  await host.changed(pull, "opened");
  return pull;
}
