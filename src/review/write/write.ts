import { documentKinds, writableKinds } from "../../records/registry.js";
import { seeHelp } from "../../util/commands/hints.js";
import { type Problem, requireNoProblems } from "../../util/errors.js";
import { type ResultInput, requireKindName } from "../input/read.js";
import type { Envelope } from "../submit/envelope.js";
import { type SubmitOptions, withSubmission } from "../submit/submission.js";
import type { TargetOptions } from "../target/asked.js";
import { writeDocument } from "./write-document.js";
import { writeReport } from "./write-report.js";

export interface WriteOptions extends TargetOptions, ResultInput, SubmitOptions {
  /** The kind of review, as `--gate` takes it. Default: `five-lens`. */
  gate?: string;
  /** Who asked for the review, for a kind that wants someone other than the reviewer. */
  requester?: string;
  /** Files of advisory candidates, each of which needs a disposition in the result. */
  candidates?: readonly string[];
  /** Asserts which review this is. */
  ordinal?: number;
  /** Who reviewed. It takes the place of the result's `reviewer`. */
  reviewer?: string;
  /** Blocked or exhausted goals whose files this new goal takes over. */
  supersedes?: readonly string[];
  /** The time of the review. Default: now. */
  now?: Date;
}

const DELIVERY_FLAGS = ["goal", "handoff", "base", "scope", "worktree"] as const;
const FIVE_LENS_FLAGS = [...DELIVERY_FLAGS, "ordinal", "candidates", "supersedes"] as const;

/** A flag that the kind would ignore is refused, so that nobody believes it was recorded. */
function strayFlags(options: WriteOptions, name: string): Problem[] {
  const requesting = [...documentKinds()].flatMap(([other, { rules }]) =>
    rules.hasRequester ? [other] : [],
  );
  const stray = (flag: keyof WriteOptions, takers: string[]): Problem[] => {
    const message = `belongs to a ${takers.join(" or ")} review, not to --gate ${name}`;
    return options[flag] === undefined || takers.includes(name) ? [] : [{ path: `--${flag}`, message }];
  };
  return [
    ...FIVE_LENS_FLAGS.flatMap((flag) => stray(flag, ["five-lens"])),
    ...stray("requester", requesting),
  ];
}

/** Validates a result, retains its report in Git, and returns the envelope. Safe to repeat. */
export async function writeReview(options: WriteOptions): Promise<Envelope> {
  if (options.gate !== undefined) {
    const name = requireKindName(writableKinds(), options.gate, "write");
    requireNoProblems(strayFlags(options, name), seeHelp("write"));
    if (documentKinds().has(name)) return writeDocument(name, options);
  }
  return (await withSubmission(options, (submission) => writeReport(submission, options))).envelope;
}
