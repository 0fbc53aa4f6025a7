// What a reviewer is told, as data. request-forms.ts turns it into the text that is sent.

import type { Ledger } from "../../ledger/ledger.js";
import type { Candidate, NotShown, SkillClaim } from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import type { HashedFile } from "../../records/identity.js";
import { masked } from "../../util/credentials.js";
import type { Retry } from "../agents/agent.js";
import { answerSchemaFor } from "../agents/agent.js";
import type { Frozen } from "../freeze.js";
import type { KnownFindings } from "../known-findings.js";
import type { TargetView } from "../target/view.js";
import type { Material } from "./material.js";
import type { Reviewer, Role } from "./roles.js";
import { answerSchemaOf, briefOf } from "./roles.js";
import type { ChangedSource } from "./rules.js";

/** The keys that are the same for every role. They come first, so that a prompt cache can serve them. */
export interface SharedRequest extends Omit<KnownFindings, "must_answer"> {
  snapshot_hash: string;
  /** The goal, or a standalone review's locator. */
  subject: string;
  bounds: string;
  review_ordinal: number | null;
  /** The commit that the change starts from; null in a standalone review, and so is the patch. */
  base_commit: string | null;
  /** The author's claims of what the change is for. */
  about: string | null;
  commit_messages: string[];
  sources: HashedFile[];
  changed_sources: ChangedSource[];
  previous_findings: Finding[];
  changed_since_previous: string[] | null;
  /** `patch_file` is a file in the checkout that holds the change instead. */
  not_shown: (NotShown & { patch_file: string | null })[];
  /** Some file's change had no room in any patch. */
  patch_truncated: boolean;
  /** Null unless the change was split. Then `files` and `patch` are those of this part. */
  part: { number: number; of: number } | null;
  /** A file in the checkout with the whole change, when `patch` has less. */
  whole_patch_file: string | null;
  files: string[];
  patch: string | null;
  /** What the author has changed since the last review. */
  patch_since_previous: string | null;
}

export interface RoleRequest extends Pick<KnownFindings, "must_answer"> {
  role: Role;
  brief: string;
  /** For the skill-adherence lens and the verifier: what code could not decide, and what it has found. */
  skill_claims?: SkillClaim[];
  computed_findings?: Finding[];
  /** For the verifier: what was raised, and all else that the other reviewers said. */
  candidates?: Candidate[];
  remarks?: string[];
  /** The keys that had no room here, each with the file in the checkout that holds its value. */
  in_files: Record<string, string>;
  answer_schema: Record<string, unknown>;
}

/** What a command of the user's own gets on standard input, as JSON. */
export interface ReviewerRequest extends SharedRequest, RoleRequest {
  /** Only when the first answer was invalid. */
  retry?: Retry;
}

/** What every reviewer of a snapshot is told. */
export interface Briefing {
  /** With the `reviewers` that count. */
  ledger: Ledger;
  /** With no secret in it. */
  frozen: Frozen;
  view: TargetView;
  material: Material;
  about: string | null;
}

export type VerifierWork = Required<Pick<RoleRequest, "candidates" | "remarks" | "must_answer">>;

/** All but the change itself. */
export function sharedRequest({ frozen, view, material, about }: Briefing): SharedRequest {
  return {
    snapshot_hash: frozen.snapshot_hash,
    subject: view.subject,
    bounds: view.capture.snapshot.accepted_bounds_identity,
    review_ordinal: frozen.review_ordinal,
    base_commit: view.delivery?.snapshot.normalized_target.fixed_point_sha ?? null,
    about,
    commit_messages: material.commitMessages,
    sources: frozen.sources,
    changed_sources: material.rules.changed,
    previous_findings: frozen.previous_findings,
    open_findings: frozen.open_findings,
    decided_findings: frozen.decided_findings,
    other_findings: frozen.other_findings,
    changed_since_previous: frozen.changed_since_previous,
    not_shown: [],
    patch_truncated: false,
    part: null,
    whole_patch_file: null,
    files: frozen.files,
    patch: null,
    patch_since_previous: null,
  };
}

export function roleRequest(
  { frozen, material }: Briefing,
  reviewer: Reviewer<Role>,
  work?: VerifierWork,
): RoleRequest {
  const { role, command } = reviewer;
  const checksSkills = role === "skill_adherence" || role === "all_lenses" || role === "verifier";
  return {
    role,
    brief: briefOf(reviewer, material.rules.hasSkills),
    must_answer: frozen.must_answer,
    ...(checksSkills
      ? { skill_claims: frozen.skill_claims, computed_findings: frozen.computed_findings }
      : {}),
    ...masked(work, material.mask),
    in_files: {},
    answer_schema: answerSchemaFor(command, answerSchemaOf(reviewer)),
  };
}
