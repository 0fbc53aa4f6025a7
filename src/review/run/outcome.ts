// What a run gives back.

import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { TreeReader } from "../../git/tree.js";
import type {
  Candidate,
  IdleRole,
  NotShown,
  ReviewEvidence,
  RoleAccount,
  SettledCandidate,
} from "../../records/evidence.js";
import { DISPOSITIONS, evidenceOf } from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import { citedLines, parseLocation } from "../../records/findings.js";
import { reportFindings } from "../../records/record.js";
import type { Masker } from "../../util/credentials.js";
import { isSecretsFile, masked } from "../../util/credentials.js";
import { remember } from "../../util/groups.js";
import { shownText } from "../../util/input.js";
import { LIMITS } from "../../util/limits.js";
import { shorten } from "../../util/text.js";
import type { Frozen } from "../freeze.js";
import type { Envelope } from "../submit/envelope.js";
import { notShownWarnings } from "../target/changes.js";
import type { TargetView } from "../target/view.js";
import type { Concluded } from "../write/conclude.js";
import type { Executed } from "./execute.js";
import type { Reverting } from "./prepare.js";

/** Some lines of a file, with those that a finding cites among them. */
export interface CodeExcerpt {
  /** The number of the first line. */
  first: number;
  lines: string[];
}

/** What the reviewers found, whether it was recorded or not. */
export interface RunFindings extends Pick<ReviewEvidence, "read_since"> {
  summary: string | null;
  /** The goal's findings after this review, those of earlier reviews included. */
  findings: JudgedFinding[];
  /** By id, the code that each of this review's findings cites. */
  code: Record<string, CodeExcerpt>;
  /** What was raised, and did not become a finding. */
  rejected: SettledCandidate[];
  answered_by: RoleAccount[];
  /** How many of those answers this command paid for. The others were kept from before. */
  calls: number;
  not_called: IdleRole[];
  not_shown: NotShown[];
}

/** The envelope of a finished run. */
export interface FinishedRun extends Envelope, RunFindings {
  /** The goal that was named, found or made. Null in a standalone review. */
  goal: string | null;
}

/** What a review would record. */
export interface Preview extends RunFindings, Pick<Envelope, "verdict" | "passes" | "warnings"> {
  /** What was raised, when no verifier is configured to decide it. */
  undecided: Candidate[];
  /** The command that records it. */
  next: string;
}

/** With no verifier configured, the caller decides, and hands the result to `write`. */
export interface Undecided extends Frozen {
  candidates: Candidate[];
}

/** The change is an exact revert, which the gate passes as it is. Nothing was started or recorded. */
export interface NotNeeded {
  verdict: "reverted";
  passes: boolean;
  calls: 0;
  summary: string;
  warnings: string[];
  next: string;
}

export const IS_REVERT = "This is an exact revert of a change that has landed, so it needs no review.";

/** `anyway` is the command that has it reviewed all the same. */
export function notNeeded({ view, passes }: Reverting, anyway: string): NotNeeded {
  const summary = `${IS_REVERT} To have one all the same, run \`${anyway}\`.`;
  return { verdict: "reverted", passes, calls: 0, summary, warnings: [], next: view.mergeGateCommand };
}

const [LINES_AROUND, MOST_LINES, MOST_CHARACTERS, MOST_EXCERPTS] = [1, 12, 400, 200];

async function excerptsOf(
  { capture: { content } }: TargetView,
  findings: readonly Finding[],
  mask: Masker,
): Promise<RunFindings["code"]> {
  const trees = new TreeReader(content.repo.objects);
  const linesOf = async (file: string): Promise<string[]> => {
    const bytes = isSecretsFile(file) ? null : await trees.readFile(content.tree, file);
    if (!bytes || bytes.includes(0) || bytes.length > LIMITS.inputBytes) return [];
    return mask(shownText(bytes))
      .replace(/\r?\n$/, "")
      .split(/\r?\n/);
  };
  const files = new Map<string, Promise<string[]>>();
  const code: [string, CodeExcerpt][] = [];
  for (const { id, location } of findings.slice(0, MOST_EXCERPTS)) {
    const [{ file }, cited] = [parseLocation(location), citedLines(location)];
    if (!cited) continue;
    const all = await remember(files, file, () => linesOf(file));
    const first = Math.max(cited.first - LINES_AROUND, 1);
    const lines = all.slice(first - 1, Math.min(cited.last + LINES_AROUND, first - 1 + MOST_LINES));
    if (cited.first <= all.length)
      code.push([id, { first, lines: lines.map((line) => shorten(line, MOST_CHARACTERS)) }]);
  }
  return Object.fromEntries(code);
}

/** `calls` is how many answers were paid for now. */
export async function findingsOfRun(
  view: TargetView,
  { record, findings }: Pick<Concluded, "record" | "findings">,
  calls: number,
  mask: Masker,
): Promise<RunFindings> {
  const {
    candidates = [],
    answered_by = [],
    not_shown = [],
    not_called = [],
    read_since,
  } = evidenceOf(record);
  return {
    summary: record.annex?.summary ?? null,
    findings,
    code: await excerptsOf(view, reportFindings(record), mask),
    rejected: candidates.filter(({ disposition }) => disposition.outcome === "rejected"),
    answered_by,
    calls,
    read_since,
    not_called,
    not_shown,
  };
}

export function undecidedRun(
  frozen: Frozen,
  { candidates, lensNotes, account }: Executed,
  mask: Masker,
): Undecided {
  const findings = candidates.flatMap(({ proposed }) => proposed ?? []);
  const toFill = { outcome: DISPOSITIONS.join(" | "), finding: "", reason: "" };
  const dispositions = candidates.flatMap(({ id, proposed, suppressed }) =>
    proposed || suppressed ? [] : [{ candidate: id, ...toFill }],
  );
  const result_skeleton = { ...frozen.result_skeleton, lens_notes: lensNotes, findings, dispositions };
  const warnings = [
    ...frozen.warnings,
    ...account.warnings,
    ...notShownWarnings(account.not_shown ?? [], "The reviewers'", ""),
  ];
  return masked({ ...frozen, warnings, candidates, result_skeleton }, mask);
}

export function undecidedPreview(frozen: Frozen, executed: Executed, mask: Masker, next: string): Preview {
  const { candidates, warnings } = undecidedRun(frozen, executed, mask);
  const { answered_by = [], not_called = [], not_shown = [], read_since } = executed.account;
  const found = {
    summary: null,
    findings: frozen.open_findings,
    code: {},
    rejected: [],
    undecided: candidates,
  };
  const how = { answered_by, calls: executed.paid, read_since, not_called, not_shown };
  return { verdict: "undecided", passes: false, ...found, ...how, warnings, next };
}
