import { resolve } from "node:path";
import type { Candidate } from "../../records/evidence.js";
import { alwaysBlocks } from "../../records/findings.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { identityHash } from "../../records/identity.js";
import { presetIn, type ReviewerCommand } from "../../settings/reviewers.js";
import { type Problem, type ReviewReportError, refusal } from "../../util/errors.js";
import { count, shortHash, someOf, words } from "../../util/text.js";
import type { AgentCall } from "../agents/agent.js";
import { askInCheckout } from "../agents/agent.js";
import { ReviewCheckout } from "../agents/checkout.js";
import type { Question } from "../agents/fan-out.js";
import { askAll } from "../agents/fan-out.js";
import { isSarif } from "../candidates/advisory.js";
import type { Raised } from "../candidates/candidates.js";
import { requireAnswered, resolutionsIn } from "../known-findings.js";
import { isInView } from "../target/unanswered.js";
import {
  ANSWER_KEYS,
  gatherCandidates,
  type LensQuestion,
  readLensAnswer,
  readToolAnswer,
  readVerifierAnswer,
} from "./answers.js";
import type { ReviewerAnswer, RunAnswerCache } from "./kept-answers.js";
import { answerSchemaOf, type Briefing, composeRequest, type Role, type VerifierWork } from "./request.js";
import type { Reviewer } from "./reviewers.js";

export interface Progress {
  role: Role;
  /** `kept` is an answer from an earlier attempt. `retried` says that an invalid answer is asked for again. */
  step: "started" | "kept" | "retried" | "answered" | "failed";
  seconds?: number;
  /** How many it raised. */
  candidates?: number;
  failure?: string;
}

interface Task<T> extends Reviewer<Role>, VerifierWork {
  /** Others work in the same checkout at the same time. */
  isShared: boolean;
  read(document: Record<string, unknown>, asked: LensQuestion): T;
  explainsExit?(answer: T): boolean;
  passesAlone(answer: T): boolean;
}

type ReviewerOutcome<T> = ReviewerAnswer<T> | { failure: string };

/** A preset's checkout has its agent files made inert. An advisory command's alone shows secrets, as it may be there to find them. */
type CheckoutSort = "preset" | "command" | "analyser";

function answerKey({ role, command }: Reviewer): `answer-${string}` {
  return `answer-${role}-${shortHash(identityHash("reviewer", [command].flat()))}${presetIn(command) ? "-preset" : ""}`;
}

/** The reviewers of one snapshot. */
export class ReviewerPool {
  private readonly shared = new Map<CheckoutSort, Promise<ReviewCheckout>>();
  private readonly isApart: boolean;

  constructor(
    private readonly briefing: Briefing,
    private readonly kept: RunAnswerCache,
    /** The command that takes a failed run up again. */
    private readonly again: string,
    private readonly report: (progress: Progress) => void,
  ) {
    this.isApart = kept.read("apart") ?? false;
  }

  /** Starts, all at once, each reviewer that has no kept answer, and gives the answers in their order. */
  askReviewers(reviewers: readonly Reviewer[], hasVerifier: boolean): Promise<ReviewerAnswer<Raised>[]> {
    const kept = reviewers.map((reviewer) => this.kept.read(answerKey(reviewer)));
    const isShared = !this.isApart && kept.filter((answer) => !answer).length > 1;
    const questions = reviewers.map(
      (reviewer, index): Question<ReviewerAnswer<Raised>> => ({
        name: reviewer.role,
        earlier: kept[index] ?? null,
        ask: () => this.askReviewer(reviewer, isShared, hasVerifier),
        keep: (answer, soFar) => {
          // What one lens has raised needs a disposition, even if another never answers.
          this.kept.save("candidates", gatherCandidates(soFar));
          this.kept.save(answerKey(reviewer), answer);
        },
      }),
    );
    for (const [index, { role }] of reviewers.entries()) {
      const earlier = kept[index];
      if (earlier) this.report({ role, step: "kept", candidates: earlier.candidates.length });
    }
    return askAll(questions, (problems) => this.failure(problems));
  }

  private askReviewer(
    reviewer: Reviewer,
    isShared: boolean,
    hasVerifier: boolean,
  ): Promise<ReviewerOutcome<Raised>> {
    const { role } = reviewer;
    let isLog = false;
    return this.ask<Raised>({
      ...reviewer,
      isShared,
      read: (document, asked) => {
        isLog = isSarif(document);
        return role === "advisory"
          ? readToolAnswer(document, asked, null)
          : readLensAnswer(document, asked, role);
      },
      explainsExit: ({ candidates }) => (isLog || role === "advisory") && candidates.length > 0,
      passesAlone: ({ candidates }) =>
        !hasVerifier && !isLog && !candidates.some(({ proposed }) => !proposed || alwaysBlocks(proposed)),
    });
  }

  /** `remarks` is all that the others said besides their candidates. */
  async verify(
    command: ReviewerCommand,
    candidates: Candidate[],
    remarks: string[],
  ): Promise<ReviewerAnswer<ReviewResult>> {
    const { frozen: known, view } = this.briefing;
    const blockers = known.open_findings.filter((one) => one.blocking && isInView(view, one));
    // A model that says nothing of a blocker may only have forgotten it.
    const due = presetIn(command) ? blockers : blockers.filter(({ id }) => known.must_answer.includes(id));
    const computed = new Set(known.computed_findings.map(({ id }) => id));
    const toAnswer = due.filter(({ id }) => !computed.has(id));
    const outcome = await this.ask({
      role: "verifier",
      command,
      candidates,
      remarks,
      must_answer: toAnswer.map(({ id }) => id),
      isShared: false,
      read: (document, asked) => {
        const result = readVerifierAnswer(document, asked, candidates);
        resolutionsIn(result, [...known.open_findings, ...known.decided_findings], known.other_findings);
        requireAnswered(toAnswer, result);
        return result;
      },
      passesAlone: ({ findings }) => !findings.some(alwaysBlocks),
    });
    if (!("failure" in outcome)) return outcome;
    throw this.failure([{ path: "verifier", message: outcome.failure }]);
  }

  private checkout(sort: CheckoutSort): Promise<ReviewCheckout> {
    const { view, frozen, material } = this.briefing;
    // No file of the snapshot can have the snapshot's own hash in its name.
    const inertSuffix = sort === "preset" ? `.inert-${shortHash(frozen.snapshot_hash)}` : undefined;
    const mask = sort === "analyser" ? undefined : material.mask;
    const checkout =
      (!this.isApart && this.shared.get(sort)) ||
      ReviewCheckout.open({ ...view.capture, submodules: material.submodules, mask, inertSuffix });
    this.shared.set(sort, checkout);
    return checkout;
  }

  private async ask<T extends Raised | ReviewResult>(task: Task<T>): Promise<ReviewerOutcome<T>> {
    const { role, command } = task;
    const { ledger, frozen } = this.briefing;
    const { root } = ledger.repo;
    const checkout = await this.checkout(
      presetIn(command) ? "preset" : role === "advisory" ? "analyser" : "command",
    );
    const { request, ...missing } = composeRequest(this.briefing, checkout, task);
    const asked = { snapshotHash: frozen.snapshot_hash, roots: [checkout.folder, root] };
    // The checkout has no ignored files, and installed tools are such.
    const fromRoot = (word: string, index: number): string =>
      index === 0 && word.includes("/") ? resolve(root, word) : word;
    const who = role === "verifier" ? "The verifier" : `The ${words(role)} reviewer`;
    const started = performance.now();
    this.report({ role, step: "started" });
    const call: Omit<AgentCall<T>, "cwd"> = {
      who,
      command: Array.isArray(command) ? command.map(fromRoot) : command,
      request,
      indent: 1,
      values: { role, root },
      answer: {
        keys: ANSWER_KEYS,
        schema: answerSchemaOf(role),
        read: (document) => task.read(document as Record<string, unknown>, asked),
        explainsExit: task.explainsExit,
        passesAlone: task.passesAlone,
      },
      onRetry: (failure) => this.report({ role, step: "retried", failure }),
    };
    const answered = await askInCheckout(ledger, checkout, call, task.isShared);
    if ("wasTouched" in answered && task.isShared) this.kept.save("apart", true);

    const seconds = Math.round((performance.now() - started) / 100) / 10;
    if ("failure" in answered) {
      this.report({ role, step: "failed", seconds, failure: answered.failure });
      return answered;
    }
    const { answer, account, remarks, warnings } = answered;
    const said: Raised | ReviewResult = answer;
    const raised = "candidates" in said ? said : undefined;
    this.report({ role, step: "answered", seconds, candidates: raised?.candidates.length });
    const lacking = `The reviewers' checkout lacked ${count(checkout.absent.length, "file")} that this partial clone could not fetch: ${someOf(checkout.absent)}.`;
    const metadata = {
      account: { role, ...account },
      ...missing,
      remarks,
      warnings: [...warnings, ...(raised?.warnings ?? []), ...(checkout.absent.length > 0 ? [lacking] : [])],
    };
    return { ...answer, minutes: metadata };
  }

  private failure(problems: Problem[]): ReviewReportError {
    const who = problems.map(({ path }) => path).join(", ");
    const apart = !this.isApart && this.kept.read("apart");
    const message = `No usable answer came from: ${who}. No review was used.`;
    const hint = `Mend the cause, then run \`${this.again}\` again. The other answers are kept${apart ? ", and each of these gets a checkout of its own, which shows who changes it" : ""}.`;
    return refusal("reviewer_failed", message, hint, problems);
  }
}
