/**
 * The settings can let a change through with no review: `unreviewed_ok` by path, and `exempt` by author and path.
 * Neither applies to the gate's own settings, workflow or pin.
 *
 * With `"unreviewed_ok": ["docs/", "!docs/security.md"]`, an edit of `docs/intro.md` is ignored, and one of
 * `docs/security.md` needs a review.
 */

import type { FileChange } from "../../git/diff.js";
import { exemptionMatcher } from "../../settings/patterns.js";
import type { Settings } from "../../settings/settings.js";
import { foldText } from "../../util/text.js";
import type { GateQuestion } from "./input.js";

/** The changes that the `exempt` setting passes. An author is named by address, by name, or as `Name <address>`. */
export function exemptChanges(settings: Settings, commits: GateQuestion["commits"]): FileChange[] {
  return settings.exempt.flatMap(({ author, paths }) => {
    const isExempt = exemptionMatcher(settings, paths);
    const isTheirs = (written: string): boolean =>
      (/^(.*) <(.*)>$/s.exec(written) ?? [written]).some((form) => foldText(form) === foldText(author));
    return commits.flatMap(({ author: written, changes }) =>
      isTheirs(written) ? changes.filter(({ path }) => isExempt(path)) : [],
    );
  });
}
