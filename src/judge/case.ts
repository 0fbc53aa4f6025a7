import type { FileChange } from "../git/diff.js";
import type { TreeFile } from "../git/tree.js";
import type { DecodedMember, Lineage, Member } from "../ledger/lineage.js";
import type { Settings } from "../settings/settings.js";
import type { Match, Reviewed } from "../snapshot/chain.js";
import type { ChangeVersion } from "./versions.js";

/** All that the judge needs from Git beyond the records and the change. */
export interface Facts {
  /** Whether Git's own merge of these reviewed changes gives the shipped one. */
  carried<T>(shipped: FileChange, entries: readonly Reviewed<T>[]): Match<T> | null;
  /** `head` is a commit or a tree. */
  fileAt(head: string, path: string): TreeFile | null;
  sourceHash(head: string, path: string): string | null;
  /** Whether a blob has a change in it. Null when that cannot be told. */
  holds(blob: string, change: FileChange): boolean | null;
  /** Whether two blobs differ in white space alone. False when one is not here. */
  differInSpaceOnly(one: string, other: string): boolean;
  /** The later name of a file that was renamed between two commits. */
  renamed(path: string, from: string, to: string): string | null;
  /** The later name of a file that one change adds, among those that another adds, if Git finds them alike. */
  renamedAmong(path: string, own: ChangeVersion, other: ChangeVersion): string | null;
  /** Whether a file that the base no longer has lives on there under another name. */
  survives(path: string): boolean;
  /** Whether the default base has taken a record, or its change, in. */
  hasLanded(member: DecodedMember): boolean;
}

/** How a goal bears on a change. */
export type Bearing =
  /** Its records come with the change. */
  | "own"
  /** It may have reviewed the change elsewhere. */
  | "near"
  /** The base took it in before, so it can cover only an identical change. */
  | "spent"
  /** It is another branch's work, so its findings are judged against its own newest content. */
  | "apart";

/** The content that is being judged. */
export interface JudgedChange {
  /** The commit that it starts from, and the commit or tree that it leads to. */
  from: string;
  head: string;
  changes: readonly FileChange[];
  bearing(lineage: Lineage): Bearing;
  /** For one commit of a series: the changes in the rest of the series that is about these files. */
  upcoming?(paths: ReadonlySet<string>): readonly FileChange[];
}

/** Where a record is, as the gate sees it. */
export type Keeping =
  | "base"
  /** The change adds it. */
  | "added"
  /** The remote has it, in an anchor or the ledger branch. */
  | "shared"
  /** Only this clone has it, and a plain push leaves it out. */
  | "local"
  /** It was retained on this branch, which no longer has it in any commit. */
  | "lost"
  /** A commit of the change removes or alters it. */
  | "deleted";

/** What the merge gate needs besides. */
export interface GateQuestion {
  /** The changed files that are the tools' own. */
  ownFiles: ReadonlySet<string>;
  /** The commits that make the change up, for the `exempt` setting. */
  commits: readonly { author: string; changes: readonly FileChange[] }[];
  /** Whether an entry is a review of an earlier version of the shipped change, and not of another change to the file. */
  isEarlierVersion(entry: FileChange, by: DecodedMember, shipped: FileChange): boolean;
  /** The question is not about the changes, but about the whole of the files that they leave. */
  isOfWholeFiles?: boolean;
  /** Before a merge: every record found, signed or not, and where each is. */
  delivery?: { stored: readonly Lineage[]; keeping(member: Member): Keeping };
}

export interface Case {
  /** Every record that counts, by lineage. */
  lineages: readonly Lineage[];
  /** Those whose verdicts and findings are wanted. */
  about: readonly Lineage[];
  /** Their findings are not wanted. */
  verdictsOnly?: boolean;
  /** The head is a commit of the past, so a fix that came after it closes nothing. */
  isOfPast?: boolean;
  settings: Settings;
  facts: Facts;
  /** Without one, each goal is judged against its own newest content. */
  change?: JudgedChange;
  gate?: GateQuestion;
}
