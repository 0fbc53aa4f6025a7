import type * as z from "zod";
import type { Problem } from "../util/errors.js";
import type { Validity } from "../util/schema-check.js";
import type { Finding, FindingPlace, Route, Severity } from "./findings.js";
import type { DocumentKindName, DocumentRecord, LedgerRecord } from "./record.js";
import type { Grant, ResultAuthority } from "./schema.js";
import type { Storage } from "./storage.js";
import { DOCUMENT_STORAGE } from "./storage.js";

/** What a valid record concludes. */
export interface Conclusion {
  /** The kind's own word, such as `stop_reframe` or `FAIL`. */
  verdict: string;
  /** Whether the work may go on without a person's override. */
  passes: boolean;
  /** The id that its lineage comes from, when the result holds it. */
  subject?: string;
}

/** A verdict in plain sentences, for `show` and the site. */
export interface Explanation {
  meaning: string;
  /** What to do about it. */
  advice: string;
}

/** A document that a reviewer hands in, as `lint`, `schema` and `write` read it. */
export interface Input<T = unknown> {
  schema: z.ZodType;
  check(document: unknown, label: string): Validity<T>;
  warnings?(value: T): string[];
  /** Whether it would let the work go on. */
  passes?(value: T): boolean;
  /** What to say of the document as it was typed. */
  remarks?(document: unknown, value: T): string[];
  /** A number under one of these keys is text, and stays as it was typed. */
  textKeys?: readonly string[];
  /** Any of these keys shows that a document is meant to be of this kind. */
  telltaleKeys?: readonly string[];
}

export type Objection = Problem & { hint: string };

/** What a review rests on, by its own account. One that adds nothing to an earlier review's only rolls its verdict again. */
export interface Grounds {
  /** What is judged. Files that are reviewed take its place. */
  content: string;
  /** What was known, piece by piece. */
  evidence: readonly string[];
  /** How to bring more evidence, to follow "Bring new evidence:". */
  moreEvidence: string;
  /** The request that it answers, for a kind that numbers them. */
  request?: string;
}

/** A kind that `write --gate` retains from one document. */
export interface DocumentRules<T = Record<string, unknown>> extends Input<T> {
  /** The rules for a record, when `check` has gained some that older records need not meet. */
  checkStored?(document: unknown, label: string): Validity<T>;
  /** Without it, only a change to the reviewed files earns another review of them. */
  grounds?(review: T): Grounds;
  /** The id of a person's decision that the review rests on, and the field that has it. */
  citedDecision?(review: T): { path: string; id: string } | null;
  conclude(review: T): Required<Conclusion>;
  explain(review: T): Explanation;
  /** The outcome in a few words, for the navigation and the commit message. */
  headline(review: T): string;
  /** The top of the record's page. */
  page(review: T, requester: string | undefined): string;
  /** It takes `--requester`, who must not be the reviewer. */
  hasRequester?: boolean;
  /** Why the results that the lineage holds rule this one out, if they do. */
  objection?(review: T, earlier: readonly Record<string, unknown>[]): Objection | null;
}

/** A finding in the one shape that SARIF and CSV need. */
export interface ExportedFinding extends Omit<Finding, "lens" | "severity" | "return_route"> {
  /** A lens, or whoever takes that part in another kind of review. */
  lens: string;
  severity: Severity | "blocker" | "warning" | "info";
  blocking: boolean;
  status: string;
  /** Only a five-lens finding has a life of its own. */
  state?: string;
  return_route: Route | null;
  /** The document that `location` is a part of, where it does not name a file itself. */
  file?: string;
  place?: FindingPlace | null;
  /** Why it no longer stops the work. */
  acceptance: { by: string | null; isVerified?: boolean; reason: string } | null;
}

/** What a person decided, as read from a document. */
export interface HumanDecision {
  owner: string;
  rationale: string;
  reverseIf: string[];
  /** What else the document says, so that the override keeps it. */
  evidence: string[];
  grant?: Grant;
}

/** A form of document that `override --from` takes. */
export interface DecisionDocument {
  /** Its name for `schema`. */
  name: string;
  schema: z.ZodType;
  /** Any of these keys shows that a document is of this form. */
  telltaleKeys: readonly string[];
  /** Throws `invalid_input`, with the hint, when the document does not fit the record. */
  read(document: unknown, record: LedgerRecord | null, label: string, hint: string): HumanDecision;
}

/** All that the commands need of a kind. Pass it to `registerKind`. */
export interface ReviewKind<R extends LedgerRecord = LedgerRecord> {
  name: R["kind"];
  storage: Storage;
  /** Reads a stored record again: what it concludes, or why it is not valid. */
  conclude(record: R): Conclusion | { problems: Problem[] };
  /** A valid record's verdict, as it stood when written. */
  explain(record: R): Explanation;
  /** For badges: plainer words for a verdict, and whether it passes only with a caution. */
  verdicts?: Record<string, { words: string; isCaution?: boolean }>;
  /** For a kind that `write --gate` retains. Any other has a command of its own. */
  document?: DocumentRules;
  /** Its other inputs, by the name that `lint --gate` and `schema` take. */
  inputs?: Record<string, Input>;
  /** Further names for `schema`: the answers of models, and what is stored or written by a person. */
  answerSchemas?: Record<string, z.ZodType>;
  otherSchemas?: Record<string, z.ZodType>;
  decisionDocument?: DecisionDocument;
  /** The findings in its result, for the exports, and what a SARIF rule says of them. */
  findings?: { of(authority: ResultAuthority): ExportedFinding[]; description: string };
  /** The page for people, when the record's file holds none. */
  page?(record: R): string;
  /** The reviewer's own words, where they say more than the headline. */
  feedback?(record: R): string;
  /** An override that another tool wrote into the record's own file. */
  overrideWithin?(record: R): { owner: string; rationale: string; decided_at: string } | null;
  /**
   * For the files that its commands keep in the work tree, which need no review: the test that such a file's text must
   * pass. Null when the name rules that out.
   */
  workFileTest?(path: string, isWhereRecordsGo: boolean): ((text: string) => boolean) | null;
}

/** The parts of a kind that follow from the rules of its document. */
export function documentKind<T extends Record<string, unknown>>(
  name: DocumentKindName,
  document: DocumentRules<T>,
): ReviewKind<DocumentRecord> {
  const check = document.checkStored ?? document.check;
  return {
    name,
    storage: DOCUMENT_STORAGE,
    conclude({ result }) {
      const { value, problems } = check(result, "result");
      return value === undefined ? { problems } : document.conclude(value);
    },
    explain: ({ result }) => document.explain(check(result, "result").value as T),
    document: { ...document, passes: (review: T) => document.conclude(review).passes },
  };
}
