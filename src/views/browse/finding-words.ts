import type { PlacedFinding } from "../../gate/findings/place.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { STATE_WORDS } from "../../gate/words.js";
import { citedLines, parseLocation } from "../../records/findings.js";
import { nameWords, shorten } from "../../util/text.js";

/** The reviewer's own words for the place, unless they no longer hold. */
export function locationNow({ location, place }: PlacedFinding): string {
  if (!place) return location;
  const { path, line, end_line, lines } = place;
  const [{ file }, cited] = [parseLocation(location), citedLines(location)];
  const isUnmoved = lines === null || (lines === "same" && line === cited?.first);
  if (isUnmoved && file.startsWith(path)) return location;
  if (line !== null)
    return `${path}:${line}${end_line === line ? "" : `-${end_line}`}${lines === "edited" ? " (edited since)" : ""}`;
  if (lines === null || !cited) return path;
  return `${path} (line ${cited.first} in the review, ${lines === "gone" ? "gone since" : "not found here"})`;
}

export function stateWords(finding: JudgedFinding): string {
  const { state, file, file_unchanged, blocking, owner, reason } = finding;
  const stateWord = STATE_WORDS[state];
  if (finding.not_counted && state === "open") return `${stateWord}, in a review that does not count`;
  const why = reason === null ? "" : `: ${shorten(reason, 300)}`;
  if (owner !== null) return `${stateWord}, decided by ${nameWords(owner, finding.verified_owner)}${why}`;
  const isOdd = blocking && file_unchanged && state !== "open";
  return `${stateWord}${isOdd ? `, although ${file ?? "what was reviewed"} did not change` : ""}${why}`;
}
