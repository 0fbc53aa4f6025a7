import { posix } from "node:path";
import type { SkillClaim } from "../../records/evidence.js";
import type { ResultFinding } from "../../records/five-lens/result.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { sortedUnique } from "../../util/paths.js";
import { foldKeyword } from "../../util/schema-check.js";
import { shorten, someOf } from "../../util/text.js";
import { citedPaths, type FileIndex } from "./citations.js";
import { type EvidenceRow, readEvidence } from "./evidence-table.js";
import { readPlan } from "./plan.js";
import { saysNothing } from "./words.js";

export interface SkillDocuments {
  notesPath: string;
  notes: string;
  planPath: string;
  /** Null when the snapshot has none. */
  plan: string | null;
}

export interface SnapshotFiles {
  /** Every file of the snapshot, and those that the change deletes. */
  index: FileIndex;
  /** Null in a standalone review, which has no change that a claim could lie outside. */
  changed: ReadonlySet<string> | null;
}

export interface JudgedClaim {
  claim: SkillClaim;
  finding: ResultFinding | null;
}

type Fault = Exclude<SkillClaim["result"], "to_verify">;

const STATUSES = ["loaded", "applied", "not_applicable"];
const MOST_FILES_KEPT = 20;

const WORDING: Record<Fault, { impact: string; action: string }> = {
  missing: {
    impact: "is planned, but the notes have no evidence row for it",
    action: "Add one row for it to the Skill Application Evidence table.",
  },
  extra: {
    impact: "has an evidence row, but the plan does not give that task that skill",
    action: "Remove the row, or add the skill to the task's implementation_skill_guidance.",
  },
  repeated: { impact: "has more than one evidence row", action: "Merge the rows into one." },
  contradicted: {
    impact: "is claimed as applied, but every file that it cites is outside the change",
    action: "Apply the skill in this change, or cite the changed files where it was applied.",
  },
  unknown_status: {
    impact: "has a status that is not loaded, applied or not_applicable",
    action: "Write one of the three statuses, and put the rest under How/where.",
  },
  no_reason: {
    impact: "is claimed as not applicable, with no reason",
    action: "Say why the skill did not apply.",
  },
};

function judged(claim: Omit<SkillClaim, "result">, fault: Fault | null, evidence: string): JudgedClaim {
  if (!fault) return { claim: { ...claim, result: "to_verify" }, finding: null };
  return {
    claim: { ...claim, result: fault },
    finding: {
      lens: "skill_adherence",
      severity: "medium",
      location: claim.location,
      impact: `The skill ${claim.skill} in ${claim.task || "a row with no task"} ${WORDING[fault].impact}.`,
      evidence,
      action: WORDING[fault].action,
      return_route: fault === "contradicted" ? "implementation" : "docs_ingest",
    },
  };
}

function citedFiles(
  row: EvidenceRow,
  { notesPath, planPath }: SkillDocuments,
  { index, changed }: SnapshotFiles,
): { inside: string[]; outside: string[] } {
  if (!changed) return { inside: [], outside: [] };
  const cited = [...citedPaths(row.text, posix.dirname(notesPath)), ...index.spacedNamesIn(row.text)];
  const files = sortedUnique(cited.flatMap((path) => index.find(path))).filter(
    (path) => path !== notesPath && path !== planPath,
  );
  // A pattern may stand for changed files, and a skill's own text or scripts say nothing of where it was applied.
  const outside = cited.some((path) => /[*{}]/.test(path))
    ? []
    : files.filter((path) => !changed.has(path) && !/(?:^|\/)skills\/[^/]+\//.test(path));
  return { inside: files.filter((path) => changed.has(path)), outside };
}

/** Compares the notes' evidence with the plan and the change. Whatever is no finding is left for the lens to verify. */
export function checkSkillEvidence(
  documents: SkillDocuments,
  files: SnapshotFiles,
): { claims: JudgedClaim[]; warnings: string[] } {
  const { notesPath, planPath, plan } = documents;
  const keyOf = (task: string, skill: string): string => `${task} ${foldKeyword(skill)}`;
  const { planned: entries, strayLines } = readPlan(plan ?? "");
  const planned = new Map(entries.map((entry) => [keyOf(entry.task, entry.skill), entry]));
  const { rows, fault } = readEvidence(documents.notes);
  const claimed = rows.reduce((sum, { tasks, skills }) => sum + tasks.length * skills.length, 0);
  if (Math.max(claimed, planned.size) > LIMITS.findings)
    throw invalidValue(
      claimed > planned.size ? notesPath : planPath,
      `has more than the limit of ${LIMITS.findings} pairs of task and skill`,
      `Split the work, then run ${mention("freeze")} again.`,
    );
  const seen = new Set<string>();
  const claims: JudgedClaim[] = [];

  for (const row of rows) {
    const status = foldKeyword(row.status);
    const { inside, outside } = citedFiles(row, documents, files);
    const isContradicted = status === "applied" && inside.length === 0 && outside.length > 0;
    const faultOf = (key: string): Fault | null => {
      if (isContradicted) return "contradicted";
      if (plan !== null && !planned.has(key)) return "extra";
      if (seen.has(key)) return "repeated";
      if (!STATUSES.includes(status)) return "unknown_status";
      return status === "not_applicable" && saysNothing(row.reason ?? row.how) ? "no_reason" : null;
    };
    const evidence = isContradicted
      ? `The row cites ${someOf(outside)}, which the change does not touch.`
      : `The row reads: ${shorten(row.text.trim(), 400)}`;
    for (const task of row.tasks) {
      for (const skill of row.skills) {
        const claim = {
          location: `${notesPath}:${row.line}`,
          task,
          skill,
          status: STATUSES.includes(status) ? status : row.status,
          how: row.how,
          reason: row.reason || undefined,
          changed_files: inside.slice(0, MOST_FILES_KEPT),
        };
        claims.push(judged(claim, faultOf(keyOf(task, skill)), evidence));
        seen.add(keyOf(task, skill));
      }
    }
  }
  for (const [key, { task, skill, line }] of planned) {
    if (seen.has(key)) continue;
    const claim = { location: `${planPath}:${line}`, task, skill, status: null, how: "", changed_files: [] };
    claims.push(
      judged(
        claim,
        "missing",
        `${notesPath} ${fault ?? `has no row for ${task} and ${skill} under a Skill Application Evidence heading`}.`,
      ),
    );
  }

  const warnings = fault && (plan === null || planned.size > 0) ? [`${notesPath} ${fault}.`] : [];
  if (strayLines.length > 0)
    warnings.push(
      `${planPath} has implementation_skill_guidance under no heading such as "### T1: title", so it was not checked: line ${someOf(strayLines.map(String))}.`,
    );
  if (plan === null && rows.length > 0)
    warnings.push(
      `What is reviewed has no ${planPath}, so missing and extra skill evidence could not be checked. Commit it, or name it with --source.`,
    );
  return { claims, warnings };
}
