// Where the loop stands. It is read afresh before each step, so a first start, a later step and a start after a kill are alike.

import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { contains } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import { type PlannedStatus, plannedStatus } from "../status/status.js";
import { askTarget, namesNoTarget } from "../target/asked.js";
import { askOrFind } from "../target/in-progress.js";
import { loadTarget, type TargetView } from "../target/view.js";
import { type Fix, failedRun, LoopNotes } from "./notes.js";
import type { FixOptions } from "./options.js";

export interface Standing extends PlannedStatus {
  view: TargetView;
  notes: LoopNotes;
  /** The one that follows the newest review, if it has begun. */
  fix: Fix | undefined;
  blockers: JudgedFinding[];
}

/** The branch shows whether a fix has landed, so a kill just after that loses nothing. */
async function noteLanding({ ledger, capture }: TargetView, notes: LoopNotes, fix: Fix): Promise<void> {
  const last = fix.attempts.at(-1);
  // The user may have taken a fix that failed, and it is then their own.
  if (!last?.tested || failedRun(last) || !capture.head) return;
  if (!(await contains(ledger.repo, capture.head, last.tested.commit))) return;
  fix.commit = last.tested.commit;
  notes.save("fixes");
}

/** `goal` is the one that the loop has come to. With `wasTried`, the planner is told that the fixer has had its try. */
export async function readStanding(
  ledger: Ledger,
  options: FixOptions,
  goal: string | undefined,
  wasTried = false,
): Promise<Standing> {
  const asked =
    goal === undefined
      ? await askOrFind(ledger, options, "begin")
      : { ...askTarget(ledger.repo, { ...options, goal }), isFound: namesNoTarget(options) };
  const view = await loadTarget(ledger, asked);
  const notes = new LoopNotes(view);
  for (const fix of notes.fixes.filter(({ commit }) => !commit)) await noteLanding(view, notes, fix);
  const fix = notes.fixOf(view);
  const planned = await plannedStatus(view, undefined, wasTried || fix?.commit !== undefined);
  const found = [...planned.status.findings, ...(planned.gateResult?.answer.brought ?? [])].filter(
    isOpenBlocker,
  );
  const blockers = found.filter(({ id }, at) => found.findIndex((other) => other.id === id) === at);
  return { ...planned, view, notes, fix, blockers };
}
