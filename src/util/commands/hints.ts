import type { CommandName, Flags } from "./spell.js";
import { mention } from "./spell.js";

export function seeHelp(name: CommandName): string {
  return `See ${mention(name, { help: true })}.`;
}

/** Words in capitals stand for a person's own. A command that is run with them unread is refused. */
export const DECISION_FLAGS: Flags = { owner: "NAME", rationale: "WHY", "reverse-if": "WHEN" };
export const APPROVAL_FLAGS: Flags = { owner: "NAME", rationale: "WHY" };
export const FINDING_FLAGS: Flags = { owner: "NAME", reason: "WHY" };

/** It stands for the file of someone's signing key. */
export const KEY = "KEY";

/** Where rules say who may decide, a key takes the place of the typed name. */
export function deciderFlags(isRuled: boolean): Flags {
  return isRuled ? { owner: undefined, sign: KEY } : {};
}

export const LEFT_TO_CI =
  "Push this branch and open a pull request, where CI reviews it and people decide. Then fetch those reviews and decisions.";
