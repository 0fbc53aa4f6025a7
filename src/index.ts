// The public library. It returns values, throws `ReviewReportError`, and never prints or exits.

export { type AuditOptions, auditLedger } from "./audit/audit.js";
export type { AuditProblem, AuditResult } from "./audit/result.js";
export { type EnvelopeOptions, verifyEnvelope, verifyRecord } from "./audit/verify.js";
export type { FindingStatus, TracedFinding } from "./browse/finding-trace.js";
export { type ListOptions, listRecords, type RecordList } from "./browse/list.js";
export { type ShownRecord, showRecord } from "./browse/show.js";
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
  planContract,
} from "./contract/inspect.js";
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
export { type OverrideOptions, overrideRecord } from "./decision/override.js";
export { type ContextPack, getContextPack } from "./document/context-pack.js";
export {
  type Lint,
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
export type { State } from "./judge/state.js";
export type { ContractFinding } from "./kinds/contract/schemas.js";
export type { DealReview } from "./kinds/deal/schema.js";
export type { ReviewResult } from "./kinds/five-lens/result.js";
export type { ProductReview, ReviewerVerdict } from "./kinds/product/schema.js";
export { type Combined, combineLanes, type Lanes } from "./kinds/product/weakest-flow.js";
export type { RepositoryOptions } from "./ledger/ledger.js";
export type { RecordOptions } from "./ledger/read/open-record.js";
export { finishFix, startFix } from "./lifecycle/fix.js";
export { type Resumed, type ResumeOptions, resumeReview } from "./lifecycle/resume.js";
export { getStatus, type Status } from "./lifecycle/status.js";
export { type Validated, type ValidateOptions, validateTarget } from "./lifecycle/validate.js";
export { type Checked, type CheckOptions, checkChange } from "./merge-gate/check.js";
export type { FileStatus } from "./merge-gate/coverage.js";
export {
  type CheckEachOptions,
  type CheckedCommit,
  type CheckedCommits,
  checkEachCommit,
} from "./merge-gate/each.js";
export type { CheckedFile, CheckedRecord } from "./merge-gate/merge-gate.js";
export { type Exported, type ExportFormat, type ExportOptions, exportRecords } from "./publish/export.js";
export type { PublishedFinding, PublishedRecord } from "./publish/published.js";
export { buildSite, type Site, type SiteOptions } from "./publish/site/build.js";
export type { AffectedFile, CycleVerdict } from "./record/cycle-content.js";
export { type Decoded, decodeRecord } from "./record/decode.js";
export type { Candidate, SettledCandidate, SkillClaim } from "./record/evidence.js";
export type { Finding, Lens, Route, Routing, Severity, Validation } from "./record/findings.js";
export type { LedgerRecord } from "./record/record.js";
export { type FreezeOptions, type Frozen, freezeTarget } from "./review/freeze.js";
export type { Progress } from "./review/run/panel.js";
export type { ReviewerRequest } from "./review/run/request.js";
export { type RunOptions, runReview, type Undecided } from "./review/run/run.js";
export { type WriteOptions, writeReview } from "./review/write.js";
export type { Envelope } from "./submit/envelope.js";
export { type ErrorCode, type Problem, ReviewReportError } from "./support/errors.js";
export { LIMITS } from "./support/limits.js";
export type { TargetOptions } from "./target/asked.js";
export { type Initialized, type InitOptions, initRepository } from "./upkeep/init.js";
export { type Reindexed, type ReindexOptions, reindexLedger } from "./upkeep/reindex.js";
export { jsonSchema } from "./upkeep/schemas.js";
export { type Synced, type SyncOptions, syncLedger } from "./upkeep/sync.js";
