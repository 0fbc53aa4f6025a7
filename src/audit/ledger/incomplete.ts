// What cannot be seen is not known to be intact, so a clone that lacks history gets no OK.

import { mention } from "../../util/commands/spell.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import type { AuditProblem } from "./result.js";

interface Lack {
  message: string;
  hint: string;
}

// With no remote named, Git takes the clone's own, whatever it is called.
export const SHALLOW: Lack = {
  message:
    "This is a shallow clone, so a record may have been changed or removed in the history that it lacks.",
  hint: "Fetch the rest with `git fetch --unshallow` in that clone, then run the same command again. In GitHub Actions, check out with `fetch-depth: 0`; in GitLab CI, set `GIT_DEPTH: 0`.",
};

export const UNFETCHED: Lack = {
  message:
    "A record follows another that is not in this clone, which has not fetched the remote's backup refs.",
  hint: `Fetch them with ${mention("sync", { "no-push": true })} in that clone, then run the same command again.`,
};

export function cannotTell(
  { message, hint }: Lack,
  missing: readonly AuditProblem[] = [],
): ReviewReportError {
  return refusal("incomplete_history", message, hint, [...missing]);
}

/** For a result that is given all the same, as beside other problems, or on the site. */
export function lackAsProblem({ message, hint }: Lack): AuditProblem {
  return { code: "incomplete_history", path: "HEAD", message: `${message} ${hint}` };
}
