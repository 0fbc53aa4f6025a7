// For each gap, the review that closes it with the fewest lines to read.

import type { JudgedStep } from "../../gate/history/gaps.js";
import { namesIn } from "../../gate/history/gaps.js";
import { textLines } from "../../gate/matching/lines.js";
import type { NextBy } from "../../gate/next/actions.js";
import { whoTakes } from "../../gate/next/actions.js";
import { planForGaps } from "../../gate/next/plan-for-gaps.js";
import { statsOfEach } from "../../git/change-stats.js";
import type { LandedCommit } from "../../git/history.js";
import { emptyTree } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { isRegularFile, type TreeFile } from "../../git/tree.js";
import { pathFromHere } from "../../ledger/ledger.js";
import { hasReviewWorkflow, leftToCi } from "../../ledger/left-to-ci.js";
import { isRuled } from "../../ledger/team-policy.js";
import { sha256 } from "../../records/identity.js";
import { decideCommand, reviewCommand } from "../../review/target/next-command.js";
import { isLedgerPath, isRecordOrSignature } from "../../settings/layout.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { APPROVAL_FLAGS, deciderFlags, KEY } from "../../util/commands/hints.js";
import type { Flags } from "../../util/commands/spell.js";
import { spell } from "../../util/commands/spell.js";
import { addTo } from "../../util/groups.js";
import { MOST_FILES_NAMED } from "../../util/limits.js";
import { sortedUnique } from "../../util/paths.js";
import { commandLine, shortHash } from "../../util/text.js";
import type { Release } from "./release.js";

/** One command that closes gaps. */
export interface Closing {
  /**
   * A review of a missed `change` or of a whole `file`, an `approval`, a `decision` on an open blocker, or the `audit` of a
   * record. Where those are left to CI, the command pushes the branches of a `pull_request`.
   */
  kind: "pull_request" | "change" | "file" | "approval" | "decision" | "audit";
  command: string;
  by: NextBy;
  /** The files whose gaps it closes, by their last names. */
  files: string[];
  /** How many lines the reviewer reads. Null when it is no review. */
  lines: number | null;
}

/** A file with the steps that fail. */
export interface OpenFile {
  path: string;
  /** Null when it is deleted. */
  file: TreeFile | null;
  missed: JudgedStep[];
}

function pathspecFor(repo: Repository, path: string): string {
  const typed = pathFromHere(repo, path);
  return /^:|[*?[\\]/.test(typed) ? `:(top,literal)${path}` : typed;
}

/** By blob, its lines. A binary file counts as one, and one that is too large to review is left out. */
async function sizesOf(repo: Repository, open: readonly OpenFile[]): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  const blobs = open.flatMap(({ file }) => (file && isRegularFile(file.mode) ? [file.id] : []));
  await repo.objects.readEach(blobs, (object) => {
    if (object?.bytes) sizes.set(object.id, object.bytes.includes(0) ? 1 : textLines(object.bytes).length);
  });
  return sizes;
}

/** CI reviews only pull requests, so one is made that has just that commit. */
function pushForPullRequest({ id, parent }: LandedCommit): string {
  const name = `refs/heads/late-${shortHash(id)}`;
  return commandLine(["git", "push", "origin", `${id}:${name}`, `${parent}:${name}-base`]);
}

/** Gives each missed step the command that closes it. The commands come oldest change first, and decisions last. */
export async function closingReviews(
  { found: { ledger, head }, line }: Release,
  open: readonly OpenFile[],
): Promise<{ closings: Closing[]; closingOf: Map<JudgedStep, Closing> }> {
  const { repo, settings } = ledger;
  const commitOf = ({ place }: JudgedStep): LandedCommit => line.commits[place] as LandedCommit;
  const [stats, sizes, own] = await Promise.all([
    statsOfEach(
      repo,
      open.flatMap(({ missed }) => missed.map(commitOf)),
    ),
    sizesOf(repo, open),
    repo.objects.resolveCommit("HEAD").then((commit) => readableSettingsAt(repo, commit)),
  ]);
  const linesIn = (steps: readonly JudgedStep[]): number =>
    steps.reduce((sum, step) => sum + (stats.get(commitOf(step))?.get(step.change.path)?.lines ?? 0), 0);
  const ruled = await isRuled(ledger);
  const review = (flags: Flags): string =>
    spell(...reviewCommand({ ...ledger, settings: own }), flags, { sign: ruled && KEY });

  const byCommand = new Map<string, Closing>();
  const closingOf = new Map<JudgedStep, Closing>();
  const add = (closing: Omit<Closing, "files">, path: string, steps: readonly JudgedStep[]): void => {
    const known = byCommand.get(closing.command) ?? { ...closing, files: [] };
    byCommand.set(closing.command, known);
    known.files.push(path);
    for (const step of steps) closingOf.set(step, known);
  };

  /** The one command for all of a file's gaps. Null when each missed change is best reviewed itself. */
  const closingAll = ({ path, file, missed }: OpenFile): Omit<Closing, "files"> | null => {
    const size = file ? sizes.get(file.id) : undefined;
    const content = file && size !== undefined ? { id: file.id, lines: size } : null;
    const action = planForGaps({
      missed,
      content,
      isRecord: isRecordOrSignature(settings, path),
      linesMissed: linesIn(missed),
    });
    const by = whoTakes(action);
    switch (action.do) {
      case "audit":
        return { kind: "audit", command: spell("audit"), by, lines: null };
      case "decide":
        return {
          kind: "decision",
          command: decideCommand(action.finding, null, action.verb, deciderFlags(ruled)),
          by,
          lines: null,
        };
      case "review_file": {
        const bounds = action.after && `again-${shortHash(action.after.records.at(-1)?.sha256 ?? head)}`;
        const command = review({ file: pathFromHere(repo, path), head: shortHash(head), bounds });
        return { kind: "file", command, by: ruled ? "person" : by, lines: size ?? null };
      }
      case "review_changes":
        return null;
    }
  };

  const byPlace = new Map<number, { path: string; step: JudgedStep }[]>();
  const changeAt = (place: number): Flags => {
    const { id, parent } = line.commitAt(place);
    return { base: parent ? shortHash(parent) : emptyTree(repo.layout.format), head: shortHash(id) };
  };
  /** A pull request onto a commit from before CI was set up may have no workflow to start. */
  const isForCi = async (path: string, step: JudgedStep): Promise<boolean> => {
    const { reviews, decisions } = await leftToCi(ledger, [step.change.path]);
    const isLeft = step.answer.lacksOnlyApprovals ? decisions : reviews;
    return isLeft && !isRecordOrSignature(settings, path) && hasReviewWorkflow(repo, commitOf(step).parent);
  };
  for (const { path, file, missed: steps } of open) {
    const closedHere: JudgedStep[] = [];
    for (const step of steps) {
      if (await isForCi(path, step)) {
        const command = pushForPullRequest(commitOf(step));
        add({ kind: "pull_request", command, by: "person", lines: null }, path, [step]);
      } else closedHere.push(step);
    }
    for (const step of closedHere.filter(({ answer }) => answer.lacksOnlyApprovals)) {
      const goal = `approval-${shortHash(commitOf(step).id)}`;
      const command = spell("approve", { goal }, changeAt(step.place), {
        ...APPROVAL_FLAGS,
        ...deciderFlags(true),
      });
      add({ kind: "approval", command, by: "person", lines: null }, path, [step]);
    }
    const missed = closedHere.filter(({ answer }) => !answer.lacksOnlyApprovals);
    const closing = missed.length > 0 && closingAll({ path, file, missed });
    if (closing) add(closing, path, missed);
    else for (const step of missed) addTo(byPlace, step.place, { path, step });
  }

  for (const [place, entries] of [...byPlace].sort(([left], [right]) => left - right)) {
    const { id } = line.commitAt(place);
    const names = sortedUnique(entries.flatMap(({ step }) => namesIn(step)));
    const all = line.changesAt(place).filter(({ path }) => !isLedgerPath(settings, path));
    const isNarrowed = names.length < all.length && names.length <= MOST_FILES_NAMED;
    // A goal that was blocked over another file cannot be asked again.
    const tried = entries.flatMap(({ step: { answer } }) =>
      answer.status === "blocked" ? answer.records : [],
    );
    const tags = [...(isNarrowed ? names : []), ...sortedUnique(tried.map((record) => record.sha256))];
    const command = review({
      goal: `late-${shortHash(id)}${tags.length > 0 ? `-${sha256(tags.join("\0")).slice(0, 6)}` : ""}`,
      ...changeAt(place),
      scope: isNarrowed ? names.map((path) => pathspecFor(repo, path)) : undefined,
    });
    const lines = linesIn(entries.map(({ step }) => step));
    for (const { path, step } of entries)
      add({ kind: "change", command, by: ruled ? "person" : "agent", lines }, path, [step]);
  }
  const kinds = ["pull_request", "change", "file", "approval", "decision", "audit"];
  const closings = [...byCommand.values()].sort(
    (left, right) => kinds.indexOf(left.kind) - kinds.indexOf(right.kind),
  );
  return { closings, closingOf };
}
