import { realpathSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import type { RepositoryOptions } from "../../ledger/ledger.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { seeHelp } from "../../util/commands/hints.js";
import { maskCredentials } from "../../util/credentials.js";
import {
  allInputs,
  invalidInput,
  invalidValue,
  type Problem,
  type ReviewReportError,
} from "../../util/errors.js";
import { unlessMissing } from "../../util/files.js";
import { decodeText, readInputFile } from "../../util/input.js";
import { checkSchema, credentialProblems, keyword, labelProblems } from "../../util/schema-check.js";
import { foldText } from "../../util/text.js";
import {
  type AffectedFile,
  CYCLE_VERDICTS,
  type CycleVerdict,
  parsesAsCycle,
  trimFeedback,
} from "./content.js";
import type { CycleDraft } from "./encode.js";
import { parseCycleName } from "./name.js";

export interface CycleWriteOptions extends RepositoryOptions, DestinationOptions {
  mission: string;
  /** The work package's id, such as `WP03`. */
  wp: string;
  /** The name of the work package's folder. */
  wpSlug: string;
  /** The file that holds the reviewer's words. */
  feedbackFile: string;
  /** The words themselves. No file is then read, and `feedbackFile` only names them in messages. */
  feedback?: string | Uint8Array;
  /** Default: `rejected`. */
  verdict?: CycleVerdict;
  /** An approval needs one. */
  reviewer?: string;
  affectedFiles?: readonly AffectedFile[];
  reproductionCommand?: string;
  /** Record the words of an earlier cycle anew. */
  again?: boolean;
  /** False only writes the file. */
  commit?: boolean;
  /** The time of the review. Default: now. */
  now?: Date;
}

const HINT = seeHelp("cycle write");
const NO_REVIEWER = "unknown";

export function refuseFeedback(options: CycleWriteOptions, reason: string, hint = HINT): ReviewReportError {
  return invalidValue("--feedback", `"${options.feedbackFile}" ${reason}`, hint);
}

function readFeedbackFile(options: CycleWriteOptions): Promise<Buffer> {
  const { cwd = process.cwd(), feedbackFile: name } = options;
  const refuse = (reason: string): never => {
    throw refuseFeedback(options, reason);
  };
  if (!name) throw invalidValue("--feedback", "is missing; give a file, or - for standard input", HINT);
  const isCycle = "is an earlier cycle; give the reviewer's own words";
  if (parseCycleName(name)) refuse(isCycle);
  const file = resolve(cwd, name);
  const found = unlessMissing(() => statSync(file), null) ?? refuse("does not exist");
  if (!found.isFile()) refuse("is not a file");
  if ([file, realpathSync(file)].some((path) => parseCycleName(path.split(sep).join("/")))) refuse(isCycle);
  return readInputFile(cwd, name, HINT);
}

async function readFeedback(options: CycleWriteOptions): Promise<string> {
  const given = options.feedback ?? (await readFeedbackFile(options));
  const feedback = trimFeedback(decodeText(given, "--feedback", HINT));
  if (feedback === "") throw refuseFeedback(options, "is empty");
  if (parsesAsCycle(feedback))
    throw refuseFeedback(options, "has the frontmatter of an earlier cycle; give the reviewer's own words");
  return maskCredentials(feedback);
}

/** A mission and a slug each name one folder, on any system. */
function folderNameProblems(path: string, name: string | undefined): Problem[] {
  if (name && Buffer.byteLength(name) <= 255 && /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$(?<!\.)/u.test(name))
    return [];
  const rule = "one folder name, of letters and digits with dots, hyphens and underscores after the first";
  return [{ path, message: name ? `must be ${rule}` : `is missing; give ${rule}` }];
}

function affectedProblems({ path, line_range: range }: AffectedFile): Problem[] {
  const [, first = "0", last = first] = /^(\d+)(?:-(\d+))?$/.exec(range ?? "1") ?? [];
  const isRange = Number(first) >= 1 && Number(last) >= Number(first);
  return [
    ...labelProblems({ "--affected-file": path }),
    ...(isRange ? [] : [{ path: "--affected-file", message: `has the lines "${range}"; write 14 or 14-20` }]),
  ];
}

async function readFlags(options: CycleWriteOptions): Promise<Omit<CycleDraft, "feedback">> {
  const { wp = "", affectedFiles = [], reproductionCommand } = options;
  const reviewer = options.reviewer?.trim() || NO_REVIEWER;
  const verdict = checkSchema(keyword(CYCLE_VERDICTS), options.verdict ?? "rejected", "--verdict");
  const problems = [
    ...folderNameProblems("--mission", options.mission),
    ...folderNameProblems("--wp-slug", options.wpSlug),
    ...labelProblems({ "--wp": wp, "--reviewer": reviewer }),
    ...verdict.problems,
    ...affectedFiles.flatMap(affectedProblems),
    ...credentialProblems(reproductionCommand, ["--reproduction-command"]),
  ];
  if (verdict.value === "approved" && foldText(reviewer) === NO_REVIEWER)
    problems.push({ path: "--reviewer", message: "must name who approves; it cannot be blank or unknown" });
  if (options.commit === false && (options.push || options.remote !== undefined || options.ref !== undefined))
    problems.push({ path: "--no-commit", message: "cannot be given with --ref, --push or --remote" });
  if (!verdict.value || problems.length > 0) throw invalidInput(problems, HINT);
  return {
    verdict: verdict.value,
    wp_id: wp.trim(),
    reviewer_agent: reviewer,
    affected_files: affectedFiles.map(({ path, line_range }) => ({
      path: path.trim(),
      ...(line_range && { line_range }),
    })),
    reproduction_command: reproductionCommand?.trim() || null,
  };
}

export async function readDraft(options: CycleWriteOptions): Promise<CycleDraft> {
  const [flags, feedback] = await allInputs([readFlags(options), readFeedback(options)]);
  return { ...flags, feedback };
}
