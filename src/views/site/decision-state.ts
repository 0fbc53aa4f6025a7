// What a person's decision does today. All of it is read off the judge's answer.

import type { JudgedLineage } from "../../gate/judge-ledger.js";
import { acceptanceNow } from "../../gate/rules/record-verdict.js";
import { isEvidence, type LedgerEntry, newestOnContent } from "../../ledger/lineage.js";
import type { Explanation } from "../../records/kind.js";
import type { OverrideRecord } from "../../records/record.js";
import { verdictKey } from "./words.js";

/** Why a decision has stopped holding, the gravest first. */
export const ENDINGS = {
  expired: {
    meaning: "This decision has expired, so it allows nothing now.",
    advice: "Go by the report's own verdict, or have a person decide again.",
  },
  lapsed: {
    meaning:
      "This decision has lapsed. A later review raised its finding on changed lines, or as more severe, so it is open again.",
    advice: "Fix the finding, or have a person decide again.",
  },
  replaced: {
    meaning: "A later decision or review has taken the place of this decision.",
    advice: "Go by the later one.",
  },
  moot: {
    meaning: "This decision is no longer needed: what it was about is fixed, gone or withdrawn.",
    advice: "Nothing.",
  },
} satisfies Record<string, Explanation>;

type Ending = keyof typeof ENDINGS;

export interface DecisionState {
  /** What was decided, as a badge's key. */
  key: string;
  /** It still holds, at least for one of its findings. */
  holds: boolean;
  /** Why it does not hold, for some or all that it decided. */
  ending: Ending | undefined;
}

/** One for each thing that it decides. Undefined where it holds. */
function endingsOf(
  { path, sha256 }: LedgerEntry,
  { result: { form, record_sha256, findings } }: OverrideRecord,
  judged: JudgedLineage,
): (Ending | undefined)[] {
  const about = judged.lineage.entries.findLast((entry) => entry.sha256 === record_sha256);
  if (form === "withdraw" || !about) return [undefined];
  if (form === "stands" && about.standing === "set_aside") return ["replaced"];
  if (!isEvidence(about)) return ["moot"];
  if (form === "stands") return [undefined];
  if (findings.length > 0)
    return findings.map((id) => {
      const now = judged.findingIn(about, id);
      if (!now || now.closed_by === path) return undefined;
      if (now.state === "open") return "lapsed";
      return now.owner === null ? "moot" : "replaced";
    });
  const { overrides } = judged.verdictOf(about);
  if (overrides.find((one) => one.sha256 === sha256)?.grant?.expired) return ["expired"];
  const isNewest = acceptanceNow(overrides)?.sha256 === sha256 && newestOnContent(judged.lineage) === about;
  return [isNewest ? undefined : "replaced"];
}

/** Undefined for a record that is no decision. */
export function decisionState(entry: LedgerEntry, judged: JudgedLineage): DecisionState | undefined {
  const { record } = entry;
  if (record?.kind !== "override") return undefined;
  const endings = endingsOf(entry, record, judged);
  const { decision } = record.terms;
  return {
    key: verdictKey(decision && decision !== "accepted" ? decision : record.result.form),
    holds: endings.includes(undefined),
    ending: (Object.keys(ENDINGS) as Ending[]).find((ending) => endings.includes(ending)),
  };
}
