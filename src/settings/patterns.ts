// The patterns of files in the settings, which are those of `.gitignore` as people really type them.

import ignore from "ignore";
import {
  GITLAB_PIPELINE,
  PIN_FOLDER,
  REQUEST_WORKFLOW,
  REVIEW_WORKFLOW_FILES,
  SETTINGS_FILE,
  type Settings,
  WORKFLOW_FILES,
} from "./settings.js";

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

const GATE_FILES = [
  SETTINGS_FILE,
  GITLAB_PIPELINE,
  REQUEST_WORKFLOW,
  ...[WORKFLOW_FILES, REVIEW_WORKFLOW_FILES].flatMap(Object.values),
];

/** The gate's own rules, program and workflow, which are always reviewed. */
export function isGateFile({ allowed_signers }: Settings, path: string): boolean {
  return GATE_FILES.includes(path) || path === allowed_signers || path.startsWith(`${PIN_FOLDER}/`);
}

/**
 * The last pattern that matches decides, and `!` takes a file out. Each is matched on its own, since in one list Git's
 * rules would ignore a `!` for a file inside a folder that is listed.
 */
function matcherOf(patterns: readonly string[], exempts: boolean): (path: string) => boolean {
  const each = patterns.map((typed) => {
    const [, negation, pattern = ""] = /^(!?)\s*(.*)$/s.exec(typed.trim()) ?? [];
    const letsOff = exempts === !negation;
    const matcher = ignore({ ignorecase: !exempts && !letsOff, allowRelativePaths: true });
    return { isListed: !negation, matcher: matcher.add(ignoreLines(pattern, letsOff)) };
  });
  return (path) => each.findLast(({ matcher }) => matcher.ignores(path))?.isListed ?? false;
}

/** Whether patterns such as `unreviewed_ok` exempt a path. */
export function exemptionMatcher(
  settings: Settings,
  patterns = settings.unreviewed_ok,
): (path: string) => boolean {
  const matches = matcherOf(patterns, true);
  return (path) => !isGateFile(settings, path) && matches(path);
}

/** Whether a rule is about a path. Letter case does not count, since many disks put `Pay/fee.js` into `pay/`. */
export function ruleMatcher(patterns: readonly string[]): (path: string) => boolean {
  // No pattern needs an escape as much as a path that was typed on Windows needs to match.
  return matcherOf(
    patterns.map((pattern) => pattern.replace(/\\(?![[\]*?#!])/g, "/")),
    false,
  );
}

/** A file that a pattern matches. */
export function samplePath(pattern: string): string {
  const name = pattern.replaceAll("\\", "/").replace(/^!?\s*\.?\/+/, "");
  return name.replace(/\*+|\?/g, "x").replace(/\/$|^$/, "$&x");
}
