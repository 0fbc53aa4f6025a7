// The public library. It returns values, throws `ReviewReportError`, and never prints or exits.

export { type AuditOptions, auditLedger } from "./audit/audit.js";
export type { AuditCode, AuditProblem, AuditResult } from "./audit/result.js";
export { type EnvelopeOptions, verifyEnvelope, verifyRecord } from "./audit/verify.js";
export type { FindingStatus, TracedFinding } from "./browse/finding-trace.js";
export { type FindingList, type FindingsOptions, listFindings } from "./browse/findings.js";
export { type ListOptions, listRecords, type RecordFilter, type RecordList } from "./browse/list.js";
export { type ShownRecord, showRecord } from "./browse/show.js";
export {
  getStats,
  type Rate,
  type ReviewerStats,
  type ReviewTally,
  type Stats,
  type StatsOptions,
} from "./browse/stats.js";
export type { RecordSummary } from "./browse/summary.js";
export { type LineageOptions, type LineageView, showLineage } from "./browse/timeline.js";
export {
  type CloseFindingsOptions,
  closeContractFindings,
  type Promotion,
  promoteContract,
} from "./contract/decide.js";
export type { ContractOptions } from "./contract/files.js";
export { type ContractFixOptions, type FixedContract, fixContract } from "./contract/fix.js";
export {
  type ContractCheck,
  type ContractCost,
  type ContractPlan,
  type ContractPlanOptions,
  checkContract,
  checkContractFindings,
  contractCost,
  type FindingsCheck,
  type FindingsCheckOptions,
  type PlannedCritic,
  planContract,
} from "./contract/inspect.js";
export type { ModeOptions } from "./contract/prepare.js";
export type { ContractStanding } from "./contract/save.js";
export { type ContractVerifyOptions, type VerifiedContract, verifyContract } from "./contract/verify.js";
export type { CycleWriteOptions } from "./cycle/input.js";
export {
  type CycleStatus,
  type CycleStatusOptions,
  getCycleStatus,
  type PackageStatus,
} from "./cycle/status.js";
export { type CycleEnvelope, writeCycle } from "./cycle/write.js";
export { type ApproveOptions, approveTarget } from "./decision/approve.js";
export { type DecidedFinding, type DecideFindingOptions, decideFinding } from "./decision/decide-finding.js";
export { type OverrideOptions, overrideRecord } from "./decision/override.js";
export { type ContextPack, getContextPack } from "./document/context-pack.js";
export {
  type Lint,
  type LintOptions,
  lintDealReview,
  lintProductReview,
  lintResult,
  lintReviewerVerdict,
} from "./document/lint.js";
export type { ResultInput } from "./document/read.js";
export {
  type DealWriteOptions,
  type DocumentWriteOptions,
  writeDealReview,
  writeProductReview,
} from "./document/write.js";
export type { PlacedFinding } from "./facts/finding-place.js";
export type { FileChange } from "./git/diff.js";
export type { CheckedFile, CheckedRecord } from "./judge/checked.js";
export type { FindingState } from "./judge/fate.js";
export type { FileStatus } from "./judge/file-status.js";
export type { GateVerdict } from "./judge/gate.js";
export type { JudgedFinding } from "./judge/hearing.js";
export type { NextBy } from "./judge/next.js";
export type { Obstacle } from "./judge/obstacles.js";
export type { CoverageStatus } from "./judge/release.js";
export type { State } from "./judge/state.js";
export type { GateDecision, Story } from "./judge/story.js";
export type { OverrideSummary } from "./judge/verdict.js";
export type { CriticName } from "./kinds/contract/critics.js";
export type { FragmentDiff, FragmentHashes } from "./kinds/contract/fingerprint.js";
export type { CriticChoice, PlanMode, RegressionDirective } from "./kinds/contract/plan.js";
export type { Readiness } from "./kinds/contract/readiness.js";
export type { ContractFinding } from "./kinds/contract/schemas.js";
export type { Cost, TokenTotals } from "./kinds/contract/usage.js";
export type { Complexity, ContractValidation, ModelPlan, Sizing } from "./kinds/contract/validation.js";
export type { DealReview } from "./kinds/deal/schema.js";
export type { ReviewResult } from "./kinds/five-lens/result.js";
export type { Boundaries, PackContent } from "./kinds/product/page.js";
export type { ProductReview, ReviewerVerdict } from "./kinds/product/schema.js";
export {
  type Combined,
  combineLanes,
  type Flow,
  type Lanes,
  type ProductVerdict,
  type Tier,
} from "./kinds/product/weakest-flow.js";
export type { RepositoryOptions } from "./ledger/ledger.js";
export type { Standing } from "./ledger/lineage.js";
export type { RecordOptions } from "./ledger/read/open-record.js";
export type { ReadBackCode } from "./ledger/read/read-back.js";
export type { DestinationOptions } from "./ledger/write/destination.js";
export { type Diff, type DiffOptions, getDiff } from "./lifecycle/diff.js";
export { finishFix, startFix } from "./lifecycle/fix.js";
export { type Resumed, type ResumeOptions, resumeReview } from "./lifecycle/resume.js";
export { getStatus, type Status } from "./lifecycle/status.js";
export { type Validated, type ValidateOptions, validateTarget } from "./lifecycle/validate.js";
export { type Checked, type CheckOptions, checkChange } from "./merge-gate/check.js";
export {
  type CheckEachOptions,
  type CheckedCommit,
  type CheckedCommits,
  checkEachCommit,
} from "./merge-gate/each.js";
export { type Exported, type ExportFormat, type ExportOptions, exportRecords } from "./publish/export.js";
export type { PublishedFinding, PublishedRecord } from "./publish/published.js";
export type { Selection } from "./publish/select.js";
export type { AffectedFile, CycleContent, CycleVerdict } from "./record/cycle-content.js";
export type { CycleName, WorkPackage } from "./record/cycle-name.js";
export type { Approval, Closeout, DecidedState, Override } from "./record/decisions.js";
export { type Decoded, decodeRecord } from "./record/decode.js";
export type {
  Candidate,
  LeftOut,
  NotShown,
  ReviewEvidence,
  ReviewOrigin,
  RoleAccount,
  SettledCandidate,
  SkillClaim,
} from "./record/evidence.js";
export type { Finding, FindingPlace, Lens, Route, Routing, Severity, Validation } from "./record/findings.js";
export type { HashedFile } from "./record/identity.js";
export type {
  ApprovalRecord,
  CloseoutRecord,
  CycleRecord,
  DocumentRecord,
  Fault,
  FaultCode,
  LedgerRecord,
  OverrideRecord,
  RecordHead,
  RecordWithResult,
  ReportRecord,
  ResultRecord,
  WorkflowFacts,
} from "./record/record.js";
export type { Annex, Grant, ReportAuthority, ResultAuthority, ReviewLink } from "./record/schema.js";
export type { DeliveryTarget, StandaloneTarget, TargetRequest } from "./record/snapshot.js";
export type { DocumentKindName, RecordKind } from "./record/storage.js";
export type { Terms } from "./record/terms.js";
export { type Blame, type BlamedLines, type BlameOptions, blameFile } from "./release/blame.js";
export type { Closing } from "./release/closing-reviews.js";
export {
  type CoverageOptions,
  type CoveredFile,
  type Gap,
  getCoverage,
  type ReleaseCoverage,
} from "./release/coverage.js";
export type { ReleaseOptions, ReleaseRange } from "./release/release.js";
export { coverageStatement } from "./release/statement.js";
export type { ReviewStart } from "./review/ask.js";
export { type FreezeOptions, type Frozen, freezeTarget } from "./review/freeze.js";
export type { KnownFindings } from "./review/known-findings.js";
export type { ChangedSource } from "./review/run/material.js";
export type { Progress } from "./review/run/panel.js";
export type { ReviewerRequest, Role } from "./review/run/request.js";
export { type FinishedRun, type RunOptions, runReview, type Undecided } from "./review/run/run.js";
export { type WriteOptions, writeReview } from "./review/write.js";
export type { Retry } from "./runner/agent.js";
export type { HookChange } from "./setup/hook-change.js";
export { type HookChanges, type HooksOptions, installHooks, removeHooks } from "./setup/hooks.js";
export { type Initialized, type InitOptions, initRepository } from "./setup/init.js";
export type { FileFates } from "./setup/init-files.js";
export type { SettingsFlags } from "./setup/init-settings.js";
export { buildSite, type Site, type SiteOptions } from "./site/build.js";
export type { Envelope } from "./submit/envelope.js";
export type { SubmitOptions } from "./submit/submission.js";
export type { DocumentInput } from "./support/document.js";
export { type ErrorCode, type ErrorDetails, type Problem, ReviewReportError } from "./support/errors.js";
export { LIMITS } from "./support/limits.js";
export type { PeriodOptions } from "./support/period.js";
export type { TargetOptions } from "./target/asked.js";
export type { Next } from "./target/next-command.js";
export { type Reindexed, type ReindexOptions, reindexLedger } from "./upkeep/reindex.js";
export { jsonSchema } from "./upkeep/schemas.js";
export { type HeldBack, type Synced, type SyncOptions, syncLedger } from "./upkeep/sync.js";
