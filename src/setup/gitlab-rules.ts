// Whether GitLab's `workflow: rules` let every merge request have a pipeline, without which the gate does not run.

import { isObject } from "../util/text.js";

/** Null when it depends on the merge request, or cannot be told. */
type Truth = boolean | null;

const SOURCE = "merge_request_event";

export const MERGE_REQUEST_RULE = `if: $CI_PIPELINE_SOURCE == "${SOURCE}"`;

function truthOfTerm(term: string): Truth {
  const [, name = "", operator, value = ""] = /^\$(\w+)(?:\s*(==|!=|=~|!~)\s*(.+))?$/.exec(term.trim()) ?? [];
  const isUnset = name === "CI_COMMIT_BRANCH" || name === "CI_COMMIT_TAG";
  if (!operator)
    return isUnset ? false : /^CI_(?:PIPELINE_SOURCE|MERGE_REQUEST_I?ID)$/.test(name) ? true : null;
  const quoted = /^(["'])(.*)\1$/.exec(value)?.[2];
  let isEqual: Truth = null;
  if (operator.endsWith("~")) isEqual = isUnset && /^\/\^?\w[^|*?{]*\/$/.test(value) ? false : null;
  else if (name === "CI_PIPELINE_SOURCE" && quoted !== undefined) isEqual = quoted === SOURCE;
  else if (isUnset && (quoted || value === "$CI_DEFAULT_BRANCH")) isEqual = false;
  else if (isUnset && value === "null") isEqual = true;
  return isEqual === null ? null : isEqual === operator.startsWith("=");
}

function truthOf(rule: Record<string, unknown>): Truth {
  const condition = String(rule.if ?? "$CI_PIPELINE_SOURCE");
  // Brackets, or an operator inside a text or a pattern, would need a real parser.
  const literals = condition.match(/"[^"]*"|'[^']*'|\/(?:\\.|[^/\\])*\//g) ?? [];
  const bare = literals.reduce((rest, literal) => rest.replace(literal, ""), condition);
  if (bare.includes("(") || literals.some((literal) => /&&|\|\|/.test(literal))) return null;
  const combine = (truths: Truth[], decisive: boolean): Truth =>
    truths.includes(decisive) ? decisive : truths.includes(null) ? null : !decisive;
  const truth = combine(
    condition.split("||").map((part) => combine(part.split("&&").map(truthOfTerm), false)),
    true,
  );
  return truth && (rule.changes ?? rule.exists) ? null : truth;
}

/**
 * Where `MERGE_REQUEST_RULE` must go: before the first rule that may turn a merge request away. Null when none can.
 * It hides a later rule from merge requests, so `isSafe` says that none of those gives them a setting.
 */
export function gapInRules(rules: readonly unknown[]): { index: number; isSafe: boolean } | null {
  for (const [index, rule] of rules.entries()) {
    const truth = isObject(rule) ? truthOf(rule) : null;
    if (truth === false) continue;
    if (isObject(rule) && rule.when !== "never") {
      if (truth) return null;
      continue;
    }
    const hasSettings = (later: unknown): boolean =>
      !isObject(later) || (truthOf(later) !== false && Boolean(later.variables ?? later.auto_cancel));
    return { index, isSafe: !rules.slice(index).some(hasSettings) };
  }
  return { index: rules.length, isSafe: true };
}
