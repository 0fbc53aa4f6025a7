// spec-kitty's log of a mission, `status.events.jsonl`, where its newer releases keep each verdict.

import { addTo } from "../../util/groups.js";
import { foldKeyword } from "../../util/schema-check.js";
import { isObject, jsonIn, shorten } from "../../util/text.js";
import { type CycleContent, instantOf } from "./content.js";

/** A move of a work package to another lane, such as `approved` or `planned`. */
interface Move {
  line: number;
  time: number;
  lane: string;
  verdict: string | null;
  /** The number of the cycle that the verdict refers to. */
  cycle: number | null;
}

/** What the log says of one work package. */
export interface LoggedVerdict
  extends Pick<CycleContent, "verdict" | "cause">,
    Omit<Move, "verdict" | "lane"> {}

export interface EventLog {
  /** By a work package's id, in capitals. */
  verdicts: Map<string, LoggedVerdict>;
  unreadableLines: number[];
}

const VERDICTS = new Map<string, CycleContent["verdict"]>([
  ["approved", "approved"],
  ["changes_requested", "rejected"],
  ["rejected", "rejected"],
]);
/** Any other lane means that the work has been opened again. */
const SETTLED_LANES = ["approved", "done"];

function moveIn({ at, to_lane: lane, review_result: result }: Record<string, unknown>, line: number): Move {
  const { verdict = null, reference = "" } = isObject(result) ? result : {};
  const [, cycle] = /review-cycle-(\d+)\.md$/.exec(String(reference)) ?? [];
  const instant = instantOf(at);
  // Moves are often less than a second apart.
  const [fraction = 0] = /\.\d+/.exec(String(at)) ?? [];
  return {
    line,
    time: instant ? Date.parse(instant) / 1000 + Number(fraction) : Number.NaN,
    lane: typeof lane === "string" ? foldKeyword(lane) : "",
    verdict: verdict === null ? null : String(verdict),
    cycle: cycle ? Number(cycle) : null,
  };
}

function verdictAfter(moves: readonly Move[]): LoggedVerdict | null {
  if (moves.every(({ verdict }) => verdict === null)) return null;
  const unknown = (move: Move, cause: string): LoggedVerdict => ({ ...move, verdict: "unknown", cause });
  const undated = moves.findLast(({ time }) => Number.isNaN(time));
  if (undated)
    return unknown({ ...undated, time: Number.POSITIVE_INFINITY }, "an event has no time that can be read");
  const inOrder = moves.toSorted((left, right) => left.time - right.time);
  const at = inOrder.findLastIndex(({ verdict }) => verdict !== null);
  const last = inOrder[at] as Move;
  const verdict = VERDICTS.get(foldKeyword(last.verdict ?? ""));
  if (!verdict) return unknown(last, `the event's verdict is "${shorten(last.verdict ?? "", 40)}"`);
  const reopened = inOrder.slice(at + 1).find(({ lane }) => lane && !SETTLED_LANES.includes(lane));
  if (verdict === "approved" && reopened)
    return unknown(reopened, `it was moved to ${shorten(reopened.lane, 40)} after its approval`);
  return { ...last, verdict, cause: null };
}

export function readEventLog(text: string): EventLog {
  const moves = new Map<string, Move[]>();
  const unreadable: { line: number; text: string }[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const event = jsonIn(line);
    if (!isObject(event)) {
      if (line.trim()) unreadable.push({ line: index + 1, text: line.toUpperCase() });
    } else if (typeof event.wp_id === "string" && (event.to_lane || event.review_result))
      addTo(moves, event.wp_id.trim().toUpperCase(), moveIn(event, index + 1));
  }
  const verdicts = new Map<string, LoggedVerdict>();
  for (const [id, own] of moves) {
    const logged = verdictAfter(own);
    // A torn line may be the one that takes an approval back.
    const torn =
      logged?.verdict === "approved" &&
      unreadable.find(({ line, text }) => line > logged.line && text.includes(id));
    if (torn)
      verdicts.set(id, {
        ...logged,
        line: torn.line,
        verdict: "unknown",
        cause: "a later event cannot be read",
      });
    else if (logged) verdicts.set(id, logged);
  }
  return { verdicts, unreadableLines: unreadable.map(({ line }) => line) };
}
