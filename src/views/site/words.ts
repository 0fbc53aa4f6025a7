// Addresses keep their keys, so that old links work. These are the words that a reader sees for them.

import { STATE_WORDS, STATUS_WORDS } from "../../gate/words.js";
import { allKinds } from "../../records/registry.js";
import { capitalised, words } from "../../util/text.js";
import type { RecordSummary } from "../browse/summary.js";
import { recordLabel } from "../browse/timeline.js";

const BADGE_WORDS: Record<string, string> = {
  findings: "passed with findings",
  validated: "confirmed by tests",
  overridden: STATUS_WORDS.overridden,
  forked: "two reports for the same review",
  advice: "does not count",
  superseded: "taken over",
  followed: "not the latest",
  accept: "accepted",
  "false positive": STATE_WORDS.false_positive,
  stands: "chose a report",
  withdraw: "withdrawal",
  moot: "no longer needed",
  "was findings": "had findings",
  "was stands": "had chosen a report",
  "was withdraw": "was a withdrawal",
};

/** Any other kind's verdict is quoted, since it need not fit after "was". */
const FITS_AFTER_WAS = ["blocked", "clean", "validated", "approved", "accept", "false positive", "closed"];

export function verdictKey(verdict: string): string {
  return words(verdict).toLowerCase();
}

export function badgeWords(key: string): string {
  if (Object.hasOwn(BADGE_WORDS, key)) return BADGE_WORDS[key] as string;
  const [, past] = /^was (.*)/.exec(key) ?? [];
  if (past) return FITS_AFTER_WAS.includes(past) ? `was ${badgeWords(past)}` : `said “${badgeWords(past)}”`;
  const ofKinds = allKinds().flatMap(({ verdicts = {} }) => Object.entries(verdicts));
  return ofKinds.find(([verdict]) => verdictKey(verdict) === key)?.[1].words ?? key;
}

const OWN_LABELS: Record<string, string> = { override: "Decision", closeout: "Test run after the last fix" };

export function kindWords(kind: string): string {
  return kind === "five-lens" ? "Code review" : (OWN_LABELS[kind] ?? capitalised(kind));
}

export function labelWords(summary: RecordSummary): string {
  return OWN_LABELS[summary.kind] ?? capitalised(recordLabel(summary));
}
