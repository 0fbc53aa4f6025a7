// Uncommitted files go to a reviewer only when the user says so. When they are all that differs, `run` offers that.

import { uncommittedWork } from "../../git/uncommitted.js";
import { operationUnderWay } from "../../git/worktrees.js";
import { filesAndSources } from "../../records/snapshot.js";
import { isLedgerPath } from "../../settings/layout.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import { someOf } from "../../util/text.js";
import type { TargetView } from "../target/view.js";

export interface UncommittedOffer {
  files: string[];
  /** The commits hold no change, or only one that has its report, and these are edits of it. */
  isAllThatDiffers: boolean;
  /** The command that reviews them, and the offer as a sentence. */
  command: string;
  words: string;
}

/** Null when the commits hold something to review, or nothing is uncommitted. */
export async function uncommittedOffer(
  { ledger, delivery, freshReport }: TargetView,
  command: string,
): Promise<UncommittedOffer | null> {
  if (!delivery || delivery.request.worktree || delivery.request.head || !ledger.repo.layout.root)
    return null;
  const { snapshot, request } = delivery;
  const isEmpty = snapshot.manifest.length === 0;
  if (!isEmpty && !freshReport) return null;
  const isWork = (path: string): boolean =>
    !isLedgerPath(ledger.settings, path) && !request.excluded.includes(path) && path !== request.handoff;
  const files = (await uncommittedWork(ledger.repo)).filter(isWork);
  if (files.length === 0) return null;
  const operation = operationUnderWay(ledger.repo);
  if (operation && isEmpty)
    throw refusal(
      "wrong_state",
      `Git is in the middle of ${operation}.`,
      "Finish or abort that as `git status` says, and run this again.",
    );
  const reviewed = new Set(filesAndSources(snapshot));
  const words = `Only uncommitted work differs: ${someOf(files)}. Review it with \`${command}\`, or commit it first.`;
  return { files, isAllThatDiffers: isEmpty || files.some((path) => reviewed.has(path)), command, words };
}

export function onlyUncommitted({ words }: UncommittedOffer): ReviewReportError {
  return refusal("empty_target", "No commit here has a change to review.", words);
}
