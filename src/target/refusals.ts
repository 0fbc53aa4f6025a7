import type { Lineage, Member } from "../ledger/lineage.js";
import { requireContent } from "../snapshot/capture.js";
import { type Drift, describeDrift } from "../snapshot/freshness.js";
import { invalidInput, type Problem, ReviewReportError } from "../support/errors.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { shortHash } from "../support/text.js";
import type { TargetView } from "./view.js";

export const DECISION_FLAGS = "--owner NAME --rationale WHY --reverse-if WHEN";

/** The command for this target, as a hint or a `next` gives it. */
export function commandFor({ asked }: Pick<TargetView, "asked">, words: string, tail = ""): string {
  return `review-report ${words} ${asked.flags}${tail && ` ${tail}`}`;
}

/** A fork or a damaged record makes the count unknowable, until a person decides. */
export function requireSoundLineage({ members }: Lineage): void {
  const describe = (member: Member, message: string): Problem => ({
    path: member.path,
    message: `${message} (SHA-256 ${shortHash(member.sha256)})`,
  });
  const damaged = members.filter(({ standing }) => standing === "damaged");
  const problems = damaged.map((member) => describe(member, member.fault?.message ?? ""));
  if (damaged.some(({ fault }) => fault?.code === "record_too_new")) {
    throw new ReviewReportError("record_too_new", "A record of this lineage is newer than this tool.", {
      hint: "Install a newer review-report; `review-report --version` shows this one.",
      problems,
    });
  }
  if (damaged[0]) {
    throw new ReviewReportError(
      "damaged_record",
      "A record of this lineage is damaged, and no anchor here holds its bytes.",
      {
        hint: `Fetch the anchors with \`review-report sync\`, find the command that restores it with \`review-report audit\`, or end it with \`review-report override ${shortHash(damaged[0].sha256)} --withdraw ${DECISION_FLAGS}\`.`,
        problems,
      },
    );
  }
  const forked = members.filter(({ standing }) => standing === "forked");
  if (!forked[0]) return;
  throw new ReviewReportError(
    "same_run_conflict",
    "This lineage has a fork: different reports claim one run.",
    {
      hint: `A person decides which stands, for example with \`review-report override ${shortHash(forked[0].sha256)} --stands ${DECISION_FLAGS}\`.`,
      problems: forked.map((member) => describe(member, "is one side of the fork")),
    },
  );
}

export function staleRun(view: TargetView, drift: Drift, keptAt?: string): ReviewReportError {
  const kept = keptAt ? ` The report is kept at ${keptAt}.` : "";
  return new ReviewReportError(
    "stale_snapshot",
    `The target changed after it was frozen: ${describeDrift(drift)}. No review was used.${kept}`,
    {
      hint: `Run \`${commandFor(view, "freeze")}\` and review what it shows.`,
    },
  );
}

export function budgetExhausted(view: TargetView): ReviewReportError {
  const last = view.lineage.reports.at(-1);
  const ways = [
    `focused validation of the fix, with \`${commandFor(view, "validate", "-- COMMAND")}\``,
    ...(last
      ? [
          `an override of the findings, with \`review-report override ${shortHash(last.sha256)} ${DECISION_FLAGS}\``,
        ]
      : []),
    `an approval of the content, with \`${commandFor(view, "approve", "--owner NAME --rationale WHY")}\``,
  ];
  const { count } = view.lineage;
  const used =
    count >= MAX_REVIEWS ? `has had its ${MAX_REVIEWS} reviews` : `can have at most ${MAX_REVIEWS} reviews`;
  return new ReviewReportError(
    "review_budget_exhausted",
    `The goal "${view.subject}" ${used}. There is never a fourth.`,
    {
      hint:
        count >= MAX_REVIEWS
          ? `The ways on are ${ways.join("; or ")}.`
          : `See which review is next with \`${commandFor(view, "status")}\`.`,
    },
  );
}

export function rerolled(view: TargetView, holder: string, keptAt?: string): ReviewReportError {
  const again =
    view.goal === null
      ? "Pass a new --bounds to review the same files again"
      : "Only changed content earns another review: commit the change, or pass --worktree";
  return new ReviewReportError(
    "same_run_conflict",
    `${holder}, with a different result. A verdict cannot be rolled again.${keptAt ? ` This result is kept at ${keptAt}.` : ""}`,
    {
      hint: `See where things stand with \`${commandFor(view, "resume")}\`. ${again}.`,
    },
  );
}

/** Refuses a target that no review could be written for. */
export function requireReviewable({ ledger, capture, lineage }: TargetView): void {
  requireContent(capture);

  requireSoundLineage(lineage);
  if (ledger.settings.preset === null || capture.snapshot.source_paths_and_hashes.length > 0) return;
  throw invalidInput(
    [
      {
        path: "--source",
        message: "is needed: the review-phase preset wants at least one governing source, and none was found",
      },
    ],
    "Add a SPEC.md or AGENTS.md, or name a file with --source; see `review-report freeze --help`.",
  );
}
