/**
 * The settings can let a change through with no review: `unreviewed_ok` by path, and `exempt` by author and path.
 * Neither applies to the gate's own settings, workflow or pin.
 *
 * With `"unreviewed_ok": ["docs/", "!docs/security.md"]`, an edit of `docs/intro.md` is ignored, and one of
 * `docs/security.md` needs a review.
 */

import ignore from "ignore";
import type { FileChange } from "../../git/diff.js";
import {
  GITLAB_PIPELINE,
  PIN_FOLDER,
  SETTINGS_FILE,
  type Settings,
  WORKFLOW_FILES,
} from "../../settings/settings.js";
import { foldText } from "../../util/text.js";
import type { GateQuestion } from "./input.js";

/**
 * Brackets are part of a name, as in `app/[id]/`, unless they plainly list characters: after a `*` in the same name
 * (`*.[ch]`), as a range (`v[0-9]`), or as one letter in both cases (`[Dd]ocs`).
 */
function withLiteralBrackets(name: string): string {
  return name.replace(/(?<!\\)\[+([^\]]*)\]+/g, (whole: string, inside: string, at: number) => {
    const isOneLetter =
      inside.length === 2 && inside.toLowerCase() === inside.charAt(0).toLowerCase().repeat(2);
    const isList = name.slice(0, at).includes("*") || /^[!^]?(?:\w-\w)+$/.test(inside) || isOneLetter;
    return isList ? whole : whole.replace(/[[\]]/g, "\\$&");
  });
}

/** The `.gitignore` lines for a pattern. Some forms that people type mean nothing there, or less than they seem to. */
function ignoreLines(pattern: string, exempts: boolean): string[] {
  const line = pattern
    .replace(/^\.\//, "/")
    .replace(/^#/, "\\#")
    .replace(/\/\*\*(?=[^/*])/g, "/**/*");
  const asTyped = line.replace(/(?<!\\)[[\]]/g, "\\$&");
  // A pattern that asks for a review is read in every way, since that errs on the safe side.
  return [asTyped, line.split("/").map(withLiteralBrackets).join("/"), ...(exempts ? [] : [line])];
}

const GATE_FILES = [SETTINGS_FILE, GITLAB_PIPELINE, ...Object.values(WORKFLOW_FILES)];

/** The gate's own rules, program and workflow, which are always reviewed. */
export function isGateFile({ allowed_signers }: Settings, path: string): boolean {
  return GATE_FILES.includes(path) || path === allowed_signers || path.startsWith(`${PIN_FOLDER}/`);
}

/**
 * Whether patterns such as `unreviewed_ok` exempt a path. The last pattern that matches decides. Each is matched on its
 * own, since in one list Git's rules would ignore a `!` for a file inside a folder that is listed.
 */
export function exemptionMatcher(
  settings: Settings,
  patterns = settings.unreviewed_ok,
): (path: string) => boolean {
  const rules = patterns.map((typed) => {
    const [, negation, pattern = ""] = /^(!?)\s*(.*)$/s.exec(typed.trim()) ?? [];
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(
      ignoreLines(pattern, !negation),
    );
    return { exempts: !negation, matcher };
  });
  return (path) =>
    !isGateFile(settings, path) && (rules.findLast(({ matcher }) => matcher.ignores(path))?.exempts ?? false);
}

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
