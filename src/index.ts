// The public library. It returns values, throws `ReviewReportError`, and never prints or exits.

export { type Blame, type BlamedLines, type BlameOptions, blameFile } from "./audit/blame.js";
export type { Closing } from "./audit/coverage/closing-reviews.js";
export {
  type CoverageOptions,
  type CoveredFile,
  type Gap,
  getCoverage,
  type ReleaseCoverage,
} from "./audit/coverage/coverage.js";
export type { ReleaseOptions, ReleaseRange } from "./audit/coverage/release.js";
export { coveragePredicate, coverageStatement, type StatementSubject } from "./audit/coverage/statement.js";
export {
  type CheckEachOptions,
  type CheckedCommit,
  type CheckedCommits,
  checkEachCommit,
} from "./audit/each-commit.js";
export { type AuditOptions, auditLedger } from "./audit/ledger/audit.js";
export type { AuditCode, AuditProblem, AuditResult } from "./audit/ledger/result.js";
export { type EnvelopeOptions, verifyEnvelope, verifyRecord } from "./audit/verify.js";
export type { CheckedAdvice, CheckedFile, CheckedRecord } from "./gate/checked.js";
export type { Explained, ExplainedRecord } from "./gate/explain.js";
export type { PlacedFinding } from "./gate/findings/place.js";
export type { GateVerdict } from "./gate/gate.js";
export type { CoverageStatus } from "./gate/history/gaps.js";
export type { BeforeNext, NextBy } from "./gate/next/actions.js";
export type { BlockerHistory, GateDecision } from "./gate/rules/blocker-history.js";
export type { FileStatus } from "./gate/rules/file-status.js";
export type { FindingState } from "./gate/rules/finding-state.js";
export type { JudgedFinding } from "./gate/rules/judged-finding.js";
export type { LedgerProblem } from "./gate/rules/ledger-problems.js";
export type { OverrideSummary } from "./gate/rules/record-verdict.js";
export type { FileChange } from "./git/diff.js";
export * from "./kinds/index.js";
export type { RepositoryOptions } from "./ledger/ledger.js";
export type { Standing } from "./ledger/lineage.js";
export type { RecordOptions } from "./ledger/read/open-record.js";
export type { ReadBackCode } from "./ledger/read/read-back.js";
export { type Reindexed, type ReindexOptions, reindexLedger } from "./ledger/reindex.js";
export type { SigningOptions } from "./ledger/signing-key.js";
export { type HeldBack, type Synced, type SyncOptions, syncLedger } from "./ledger/sync/sync.js";
export type { DestinationOptions } from "./ledger/write/destination.js";
export type { Approval, Closeout, DecidedState, HostUser, Override } from "./records/decisions/schema.js";
export { type Decoded, decodeRecord } from "./records/decode.js";
export type {
  Candidate,
  IdleRole,
  LeftOut,
  NotShown,
  ReviewEvidence,
  ReviewOrigin,
  RoleAccount,
  SettledCandidate,
  SkillClaim,
} from "./records/evidence.js";
export type {
  Finding,
  FindingPlace,
  Lens,
  Route,
  Routing,
  Severity,
  Validation,
} from "./records/findings.js";
export type { ReviewResult } from "./records/five-lens/result.js";
export type { HashedFile } from "./records/identity.js";
export type {
  ApprovalRecord,
  CloseoutRecord,
  DocumentKindName,
  DocumentKinds,
  DocumentRecord,
  Fault,
  FaultCode,
  LedgerRecord,
  OtherRecords,
  OverrideRecord,
  RecordHead,
  RecordWithResult,
  ReportRecord,
  ResultRecord,
  WorkflowFacts,
} from "./records/record.js";
export type { Annex, Grant, ReportAuthority, ResultAuthority, ReviewLink } from "./records/schema.js";
export type { DeliveryTarget, StandaloneTarget, TargetRequest } from "./records/snapshot.js";
export type { Terms } from "./records/terms.js";
export type { Retry } from "./review/agents/agent.js";
export type { ReviewStart } from "./review/ask.js";
export { type Checked, type CheckOptions, checkChange } from "./review/check/check.js";
export { type ApproveOptions, approveTarget } from "./review/decisions/approve.js";
export {
  type DecidedFinding,
  type DecideFindingOptions,
  decideFinding,
} from "./review/decisions/decide-finding.js";
export type { DeciderOptions } from "./review/decisions/decider.js";
export { type OverrideOptions, overrideRecord } from "./review/decisions/override.js";
export { type Diff, type DiffOptions, getDiff } from "./review/diff.js";
export { type Dropped, dropFreeze } from "./review/drop-freeze.js";
export { finishFix, startFix } from "./review/fix/fix.js";
export { type Validated, type ValidateOptions, validateTarget } from "./review/fix/validate.js";
export { type FreezeOptions, type Frozen, freezeTarget } from "./review/freeze.js";
export {
  type Lint,
  type LintOptions,
  lintResult,
} from "./review/input/lint.js";
export type { ResultInput } from "./review/input/read.js";
export { jsonSchema } from "./review/input/schemas.js";
export type { KnownFindings } from "./review/known-findings.js";
export { reviewAndFix } from "./review/loop/loop.js";
export type { FixOptions } from "./review/loop/options.js";
export type {
  Dispute,
  FixCommit,
  FixedRun,
  FixOutcome,
  LoopCost,
  LoopReview,
} from "./review/loop/outcome.js";
export { type Resumed, type ResumeOptions, resumeReview } from "./review/resume/resume.js";
export type { AboutOptions } from "./review/run/intent.js";
export type {
  CodeExcerpt,
  FinishedRun,
  NotNeeded,
  Preview,
  RunFindings,
  Undecided,
} from "./review/run/outcome.js";
export type { PlanOptions } from "./review/run/plan.js";
export type { Progress } from "./review/run/pool.js";
export type { RunOptions } from "./review/run/prepare.js";
export type { ReviewerRequest, RoleRequest, SharedRequest } from "./review/run/request.js";
export type { Role } from "./review/run/roles.js";
export type { ChangedSource } from "./review/run/rules.js";
export { planRun, previewReview, runReview } from "./review/run/run.js";
export type { PlannedCall, RunPlan } from "./review/run/size.js";
export type { State } from "./review/status/state.js";
export { getStatus, type Status } from "./review/status/status.js";
export type { Envelope } from "./review/submit/envelope.js";
export type { SubmitOptions } from "./review/submit/submission.js";
export type { TargetOptions } from "./review/target/asked.js";
export type { Next, Step } from "./review/target/next-command.js";
export { type WriteOptions, writeReview } from "./review/write/write.js";
export type { DocumentWriteOptions } from "./review/write/write-document.js";
export type { Diagnosis, DoctorCheck } from "./setup/doctor/checks.js";
export { diagnose } from "./setup/doctor/doctor.js";
export type { HookChange } from "./setup/hook-change.js";
export { type HookChanges, type HooksOptions, installHooks, removeHooks } from "./setup/hooks.js";
export { type Initialized, type InitOptions, initRepository } from "./setup/init.js";
export type { FileOutcomes } from "./setup/init-files.js";
export type { PinFlags } from "./setup/init-pin.js";
export type { SettingsFlags } from "./setup/init-settings.js";
export type { DocumentInput } from "./util/document.js";
export { type ErrorCode, type ErrorDetails, type Problem, ReviewReportError } from "./util/errors.js";
export { LIMITS } from "./util/limits.js";
export type { PeriodOptions } from "./util/period.js";
export type { FindingStatus, FirstRaised, TracedFinding } from "./views/browse/finding-trace.js";
export {
  type FindingList,
  type FindingsOptions,
  type ListedFinding,
  listFindings,
} from "./views/browse/findings.js";
export { type ListOptions, listRecords, type RecordFilter, type RecordList } from "./views/browse/list.js";
export { type ShownRecord, showRecord } from "./views/browse/show.js";
export {
  getStats,
  type Rate,
  type ReviewerStats,
  type ReviewTally,
  type Stats,
  type StatsOptions,
} from "./views/browse/stats.js";
export type { RecordSummary } from "./views/browse/summary.js";
export { type LineageOptions, type LineageView, showLineage } from "./views/browse/timeline.js";
export {
  type Exported,
  type ExportFormat,
  type ExportOptions,
  exportRecords,
} from "./views/export/export.js";
export type { PublishedFinding, PublishedRecord } from "./views/export/published.js";
export type { Selection } from "./views/export/select.js";
export { buildSite, type Site, type SiteOptions } from "./views/site/build.js";
