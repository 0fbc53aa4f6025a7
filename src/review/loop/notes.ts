// What the loop notes under Git's folder for one goal: its calls and its fixes. All else it learns from Git and the ledger.

import type { FileChange } from "../../git/diff.js";
import type { RoleAccount } from "../../records/evidence.js";
import { AnswerCache } from "../agents/answer-cache.js";
import type { TargetView } from "../target/view.js";
import type { FixerAnswer } from "./fixer.js";
import { hasFailed, type TestRun } from "./tests.js";

/** Why an attempt cannot be committed. */
export interface Fault {
  sort: "unchanged" | "repeated" | "forbidden_edit";
  /** It reads on from "The fixer". */
  words: string;
}

/** One call of the fixer, and what came of it. */
export interface Attempt {
  answer: FixerAnswer;
  /** The commit that the fixer was given. */
  parent: string;
  /** All that the fix changes, the edits of earlier attempts included. */
  changes: FileChange[];
  fault?: Fault;
  /** These changes as a commit on top of the branch as it then was, and what the tests said of it. */
  tested?: { parent: string; commit: string; tree: string; runs: TestRun[] };
}

/** The fix that follows one review. */
export interface Fix {
  /** The SHA-256 of that review's report, and its number. */
  review: string | undefined;
  ordinal: number;
  /** The ids of the blockers that it is for. */
  blockers: string[];
  attempts: Attempt[];
  /** The blockers that a fixer has disputed, and that a person has had it try again. */
  upheld: string[];
  /** Once the branch has had it. */
  commit?: string;
}

/** It has only its role while it runs, and so for good if the loop is killed meanwhile. */
export type NotedCall = Pick<RoleAccount, "role"> & { ended?: RoleAccount & { hasAnswered: boolean } };

interface Entries {
  calls: NotedCall[];
  fixes: Fix[];
}

const GOALS_KEPT = 20;

export class LoopNotes implements Entries {
  readonly calls: NotedCall[];
  readonly fixes: Fix[];
  private readonly cache: AnswerCache<Entries>;

  constructor({ ledger, runKey }: TargetView) {
    this.cache = new AnswerCache(ledger.repo, "fixes", [runKey]);
    this.calls = this.cache.read("calls") ?? [];
    this.fixes = this.cache.read("fixes") ?? [];
  }

  /** The one that follows the newest review, if it has begun. */
  fixOf({ lineage }: TargetView): Fix | undefined {
    return this.fixes.find(({ review }) => review === lineage.reports.at(-1)?.sha256);
  }

  beginFix({ lineage }: TargetView): Fix {
    const review = lineage.reports.at(-1)?.sha256;
    const fix = { review, ordinal: lineage.count, blockers: [], attempts: [], upheld: [] };
    this.fixes.push(fix);
    return fix;
  }

  save(key: keyof Entries): void {
    if (key === "calls" && this.calls.length === 1) this.cache.dropEarlier(GOALS_KEPT);
    this.cache.save(key, this[key]);
  }
}

export function startOver(fix: Fix): void {
  const disputed = fix.attempts.flatMap(({ answer }) => answer.disputed.map(({ id }) => id));
  Object.assign(fix, { attempts: [], commit: undefined, upheld: [...new Set([...fix.upheld, ...disputed])] });
}

/** The tests that the target has passed, if it is just as this fix left it. */
export function runsOn(fix: Fix | undefined, { capture }: TargetView): TestRun[] {
  const last = fix?.attempts.at(-1);
  return last?.tested?.tree === capture.content.tree && !failedRun(last) ? last.tested.runs : [];
}

export function failedRun({ tested }: Attempt): TestRun | undefined {
  return tested?.runs.find(hasFailed);
}
