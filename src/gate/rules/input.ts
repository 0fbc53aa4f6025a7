// All that the judge is given. It reads nothing itself.

import type { FileChange } from "../../git/diff.js";
import type { TreeFile } from "../../git/tree.js";
import type { Lineage, ValidEntry } from "../../ledger/lineage.js";
import type { LineRange } from "../../records/findings.js";
import type { LedgerRecord } from "../../records/record.js";
import type { Policy } from "../../settings/policy.js";
import type { Reviewed, Search } from "../matching/chain.js";
import type { ChangeVersion } from "./compare.js";
import type { Relations } from "./relations.js";

/** All that the judge needs from Git beyond the records and the change. */
export interface Facts {
  /** Whether Git's own merge of these reviewed changes gives the shipped one. */
  carried<T>(shipped: FileChange, entries: readonly Reviewed<T>[]): Search<T>;
  /** Whether a change brings along the lines of a reviewed one that a finding is about. Null when that cannot be told. */
  bringsLines(reviewed: FileChange, cited: LineRange | null, other: FileChange): boolean | null;
  /** `head` is a commit or a tree. */
  fileAt(head: string, path: string): TreeFile | null;
  sourceHash(head: string, path: string): string | null;
  /** Whether a blob has a change in it. Null when that cannot be told. */
  holds(blob: string, change: FileChange): boolean | null;
  /** A cheaper form of `holds`, which gives false where it cannot tell. */
  surelyHolds(blob: string, change: FileChange): boolean;
  /** Whether two blobs differ in white space alone. False when one is not here. */
  differInSpaceOnly(one: string, other: string): boolean;
  /** The later name of a file that was renamed between two commits. */
  renamed(path: string, from: string, to: string): string | null;
  /** The later name of a file that one change adds, among those that another adds, if Git finds them alike. */
  renamedAmong(path: string, own: ChangeVersion, other: ChangeVersion): string | null;
  /** Whether a file that the base no longer has lives on there under another name. */
  survives(path: string): boolean;
  /** Whether the default base has taken a record, or its change, in. */
  hasLanded(entry: ValidEntry): boolean;
}

/** How a goal bears on a change. */
export type GoalRelation =
  /** Its records come with the change. */
  | "in_change"
  /** It may have reviewed the change elsewhere. */
  | "related"
  /** It is another branch's work, so its findings are judged against its own newest content. */
  | "other_branch";

/** The content that is being judged. */
export interface JudgedChange {
  /** The commit that it starts from, and the commit or tree that it leads to. */
  from: string;
  head: string;
  changes: readonly FileChange[];
  relationOf(lineage: Lineage): GoalRelation;
  /** For one commit of a series: the changes in the rest of the series that is about these files. */
  upcoming?(paths: ReadonlySet<string>): readonly FileChange[];
}

/** What the contents of a change's files and commits show. */
export interface Inspection {
  /** The lists, logs and handoffs among the changed files. */
  toolFiles: ReadonlySet<string>;
  /** The record in either side of a changed file that is named like one. Null when it holds none. */
  recordIn(path: string, blob: string): LedgerRecord | null;
  /** The blobs of the changed files that are named like a signature, and hold one. */
  signatureBlobs: ReadonlySet<string>;
  /** The commits that make the change up, for the `exempt` setting. */
  commits: readonly { author: string; changes: readonly FileChange[] }[];
}

/** What the merge gate needs besides. */
export interface GateQuestion extends Inspection {
  relations: Relations;
  /** The records that were found and do not count. They only explain why a file fails. */
  advice: readonly Lineage[];
  strict: boolean;
  /** Nobody will ask why a file fails, which can take many merges to find out. */
  needsNoReasons?: boolean;
  /** The question is not about the changes, but about the whole of the files that they leave. */
  isOfWholeFiles?: boolean;
}

export interface JudgeInput {
  /** Every record that counts, by lineage. */
  lineages: readonly Lineage[];
  /** Those whose verdicts and findings are wanted. */
  about: readonly Lineage[];
  /** Their findings are not wanted. */
  verdictsOnly?: boolean;
  /** Their verdicts are not wanted. */
  findingsOnly?: boolean;
  /** The head is a commit of the past, so a fix that came after it closes nothing. */
  isOfPast?: boolean;
  policy: Policy;
  facts: Facts;
  /** Without one, each goal is judged against its own newest content. */
  change?: JudgedChange;
  gate?: GateQuestion;
}
