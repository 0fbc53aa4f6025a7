// What the review in CI needs of a host, such as GitHub. A merge request is a pull request here.

import type { HostRole } from "../records/decisions/schema.js";

/** What started the job. An event only says where to look: all that counts is read from the host afresh. */
export type HostEvent =
  /** `commit` is set where the job's own outcome is the verdict, and so stands for that commit. */
  | { kind: "pull_request"; number: number; commit?: string }
  | { kind: "queue"; target: string; commit: string }
  | { kind: "push"; before: string; commit: string }
  | { kind: "none" };

export interface PullRequest {
  number: number;
  isOpen: boolean;
  isDraft: boolean;
  isFork: boolean;
  /** The login of whoever opened it. */
  opener: string;
  /** Its title and description. */
  text: string;
  head: string;
  branch: string;
  /** The branch that it is compared with, and the one that it lands on. They differ in a stack that the host merges whole. */
  base: string;
  target: string;
}

export interface Pushes {
  /** Since this time, the pull request has had the content that it has now. */
  lastAt: number;
  /** The logins of all who opened it, wrote its commits or pushed them. */
  authors: string[];
}

/** A comment, or a press of the host's Approve or Request changes button. */
export interface Remark {
  id: string;
  url: string;
  login: string;
  isBot: boolean;
  /** This job's own account wrote it. */
  isOurs: boolean;
  body: string;
  at: number;
  /** Others than its writer can edit a comment, so an edited one is nobody's word. */
  isEdited: boolean;
  button?: "approve" | "request_changes";
  /** The commit that the host says the button was pressed on. */
  commit?: string | null;
  thread?: Thread;
}

export interface Thread {
  id: string;
  isResolved: boolean;
  remarks: Remark[];
}

/** Lines of the head, or with no `lines` the whole file. */
export interface Spot {
  path: string;
  lines?: { first: number; last: number };
}

export interface Status {
  state: "success" | "pending" | "failure" | "error";
  /** Our own words, in at most 140 characters. */
  description: string;
}

export interface Host {
  event: HostEvent;
  defaultBranch: string;
  /** The variables with which Git can reach the repository. */
  gitAccess: Record<string, string>;
  /** False where no comment starts a job, and the job's own outcome is the verdict. */
  actsOnComments: boolean;
  /** A file's page is at this address, then its branch, then its path. */
  filesUrl: string;

  pullRequest(number: number): Promise<PullRequest>;
  pushesTo(pull: PullRequest): Promise<Pushes>;
  /** Oldest first, with those in threads. */
  remarksOn(pull: PullRequest): Promise<Remark[]>;
  /** Null for someone with no access. */
  roleOf(remark: Remark): Promise<HostRole | null>;

  comment(pull: PullRequest, body: string, thread?: Thread): Promise<void>;
  edit(pull: PullRequest, remark: Remark, body: string): Promise<void>;
  /** False when the host has no such spot in the diff. */
  startThread(pull: PullRequest, spot: Spot, body: string): Promise<boolean>;
  /** What follows the backticks of a suggestion for this many lines. */
  suggestionTag(lines: number): string;
  setResolved(pull: PullRequest, thread: Thread, isResolved: boolean): Promise<void>;
  setStatus(commit: string, target: string, status: Status): Promise<void>;
  /** Hands the ticket to the jobs that follow. */
  passOn(ticket: string): void;
}
