import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { disposableCheckout } from "../../git/checkout.js";
import { isSarif } from "../../kinds/five-lens/advisory.js";
import {
  gatherCandidates,
  type LensQuestion,
  type Raised,
  readLensAnswer,
  readToolAnswer,
  readVerifierAnswer,
} from "../../kinds/five-lens/answers.js";
import type { ReviewResult } from "../../kinds/five-lens/result.js";
import type { Candidate } from "../../record/evidence.js";
import type { Lens } from "../../record/findings.js";
import { identityHash } from "../../record/identity.js";
import { type Answered, askAgent } from "../../runner/agent.js";
import { type Problem, type ReviewReportError, refusal } from "../../support/errors.js";
import { shortHash, someOf } from "../../support/text.js";
import type { RunAnswerCache } from "../../target/open-run.js";
import { commandFor } from "../../target/refusals.js";
import type { TargetView } from "../../target/view.js";
import { type KnownFindings, resolutionsIn } from "../known-findings.js";
import type { MakeRequest, ReviewerRequest, Role } from "./request.js";

export interface Reviewer<R extends Role = Lens | "advisory"> {
  role: R;
  argv: readonly string[];
}

export interface Progress {
  role: Role;
  /** `kept` is an answer from an earlier attempt. */
  step: "started" | "kept" | "answered" | "failed";
  seconds?: number;
  /** How many it raised. */
  candidates?: number;
  failure?: string;
}

interface Desk {
  folder: string;
  touchedFiles(): Promise<string[]>;
}

interface Task<T> {
  request: ReviewerRequest;
  argv: readonly string[];
  desk: Promise<Desk>;
  /** Others work in the same checkout at the same time. */
  isShared: boolean;
  read(document: Record<string, unknown>, asked: LensQuestion): T;
  explainsExit?(answer: T): boolean;
}

/** The reviewers of one snapshot. */
export class Panel {
  private shared: Promise<Desk> | undefined;
  private readonly isApart: boolean;

  constructor(
    private readonly view: TargetView,
    private readonly kept: RunAnswerCache,
    private readonly makeRequest: MakeRequest,
    private readonly report: (progress: Progress) => void,
  ) {
    this.isApart = kept.read("apart") ?? false;
  }

  /** Starts, all at once, each reviewer that has no kept answer, and waits for the last of them. */
  async hear(reviewers: readonly Reviewer[]): Promise<(Raised & Reviewer)[]> {
    const keyOf = ({ role, argv }: Reviewer): `answer-${string}` =>
      `answer-${role}-${shortHash(identityHash("reviewer", argv))}`;
    const earlier = reviewers.map((reviewer) => this.kept.read(keyOf(reviewer)));
    const isShared = !this.isApart && earlier.filter((answer) => !answer).length > 1;
    const sofar = [...earlier];
    const attempts = reviewers.map(async (reviewer, index): Promise<Answered<Raised>> => {
      const { role, argv } = reviewer;
      const answer = earlier[index];
      if (answer) {
        this.report({ role, step: "kept", candidates: answer.candidates.length });
        return { answer };
      }
      let isAnalyser = role === "advisory";
      const answered = await this.ask<Raised>({
        request: this.makeRequest(role),
        argv,
        desk: this.desk(),
        isShared,
        read: (document, asked) => {
          isAnalyser ||= isSarif(document);
          if (role === "advisory") return readToolAnswer(document, asked, null);
          return readLensAnswer(document, asked, role);
        },
        explainsExit: ({ candidates }) => isAnalyser && candidates.length > 0,
      });
      if (!("answer" in answered)) return answered;
      // What one lens has raised needs a disposition, even if another never answers.
      sofar[index] = answered.answer;
      this.kept.save("candidates", gatherCandidates(sofar.filter((raised) => raised !== null)));
      this.kept.save(keyOf(reviewer), answered.answer);
      return answered;
    });
    // The checkout must outlive every reviewer, even when one attempt throws.
    await Promise.allSettled(attempts);

    const heard: (Raised & Reviewer)[] = [];
    const problems: Problem[] = [];
    for (const [index, answered] of (await Promise.all(attempts)).entries()) {
      const reviewer = reviewers[index] as Reviewer;
      if ("answer" in answered) heard.push({ ...reviewer, ...answered.answer });
      else problems.push({ path: reviewer.role, message: answered.failure });
    }
    if (problems.length > 0) throw this.failure(problems);
    return heard;
  }

  async verify(
    argv: readonly string[],
    candidates: Candidate[],
    known: KnownFindings,
  ): Promise<ReviewResult> {
    const answered = await this.ask({
      request: this.makeRequest("verifier", candidates),
      argv,
      desk: this.desk(),
      isShared: false,
      read: (document, asked) => {
        const result = readVerifierAnswer(document, asked, candidates);
        resolutionsIn(result, [...known.open_findings, ...known.decided_findings], known.other_findings);
        return result;
      },
    });
    if ("answer" in answered) return answered.answer;
    throw this.failure([{ path: "verifier", message: answered.failure }]);
  }

  private desk(): Promise<Desk> {
    const open = async (): Promise<Desk> => {
      const checkout = await disposableCheckout(this.view.capture.content, this.view.capture.head);
      return { folder: realpathSync(checkout.folder), touchedFiles: await checkout.watch() };
    };
    if (this.isApart) return open();
    this.shared ??= open();
    return this.shared;
  }

  private async ask<T extends Raised | ReviewResult>(task: Task<T>): Promise<Answered<T>> {
    const { repo, settings } = this.view.ledger;
    const { role, snapshot_hash: snapshotHash } = task.request;
    const { folder, touchedFiles } = await task.desk;
    const [program = "", ...args] = task.argv;
    const started = performance.now();
    this.report({ role, step: "started" });
    let answered = await askAgent(settings, {
      // The checkout has no ignored files, and installed tools are such.
      argv: [program.includes("/") ? resolve(repo.root, program) : program, ...args],
      cwd: folder,
      input: `${JSON.stringify(task.request, null, 1)}\n`,
      values: { role, root: repo.root },
      read: (document) =>
        task.read(document as Record<string, unknown>, { snapshotHash, roots: [folder, repo.root] }),
      explainsExit: task.explainsExit,
    });

    // Whoever made the change, this reviewer may have read it.
    const touched = await touchedFiles();
    if (touched.length > 0) {
      if (task.isShared) this.kept.save("apart", true);
      const who = task.isShared ? "ran while it or another reviewer changed the shared" : "changed the";
      const also = "failure" in answered ? `; it also ${answered.failure}` : "";
      answered = { failure: `${who} checkout (${someOf(touched)}), so its answer is void${also}` };
    }
    const seconds = Math.round((performance.now() - started) / 100) / 10;
    if ("failure" in answered) this.report({ role, step: "failed", seconds, failure: answered.failure });
    else {
      const raised = "candidates" in answered.answer ? answered.answer.candidates.length : undefined;
      this.report({ role, step: "answered", seconds, candidates: raised });
    }
    return answered;
  }

  private failure(problems: Problem[]): ReviewReportError {
    const who = problems.map(({ path }) => path).join(", ");
    const apart = !this.isApart && this.kept.read("apart");
    const message = `No usable answer came from: ${who}. No review was used.`;
    const hint = `Mend the cause, then run \`${commandFor(this.view, "run")}\` again. The other answers are kept${apart ? ", and each of these gets a checkout of its own, which shows who changes it" : ""}.`;
    return refusal("reviewer_failed", message, hint, problems);
  }
}
