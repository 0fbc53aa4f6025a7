import { expect, test } from "vitest";
import { messages } from "../../../scripts/messages.mjs";

/** The source's own terms, which a user should never have to look up. */
const TERMS =
  /\b(?:goals?|deliver(?:y|ies)|lineages?|snapshots?|retain\w*|anchors?|closeouts?|envelopes?|ordinals?|stale|standalone|targets?|debt|advice|overrid\w+|annex|manifest|locator|bounds|routed|frozen|baseline)\b/i;

const STATE_KEYS =
  /\b(?:review_(?:due|running|routed|complete|failed)|\w+_active|focused_validation|clean_handoff|changed_since_review|fixed_unreviewed|false_positive|debt_follow_up|docs_ingest|all_lenses|set_aside|record_too_new)\b/;

/** Texts that only a program reads, and the other kinds of review, which have the words of their own fields. */
const NOT_FOR_AUTHORS = /^(?:ledger\/anchors|views\/export\/export|kinds\/(?:contract|deal|product))\b/;

/** What is typed stays as it is typed. */
const prose = (text) =>
  text.replace(/`[^`]*`|href="[^"]*"|^review-report [a-z].*|--[a-z-]+(?: <\w+>)?|"\w+":|\w+-override\b/g, "");

test("no message needs the glossary, or shows a state's key", () => {
  const all = messages().filter(({ file }) => !NOT_FOR_AUTHORS.test(file));
  expect(all.length).toBeGreaterThan(2000);
  const hard = all.filter(({ text }) => TERMS.test(prose(text)) || STATE_KEYS.test(prose(text)));
  expect(hard.map(({ file, line, text }) => `${file}:${line}: ${text}`)).toEqual([]);
});
