import { resolve } from "node:path";
import { isSarif } from "../../kinds/five-lens/advisory.js";
import {
  ANSWER_KEYS,
  gatherCandidates,
  type LensQuestion,
  readLensAnswer,
  readToolAnswer,
  readVerifierAnswer,
} from "../../kinds/five-lens/answers.js";
import type { Raised } from "../../kinds/five-lens/candidates.js";
import type { ReviewResult } from "../../kinds/five-lens/result.js";
import type { Candidate } from "../../record/evidence.js";
import { identityHash } from "../../record/identity.js";
import { askAgent } from "../../runner/agent.js";
import { admissionsIn } from "../../runner/answer.js";
import { Desk } from "../../runner/desk.js";
import { presetIn, type ReviewerCommand } from "../../settings/reviewers.js";
import { type Problem, type ReviewReportError, refusal } from "../../support/errors.js";
import { count, shortHash, someOf, words } from "../../support/text.js";
import type { Heard, RunAnswerCache } from "../../target/open-run.js";
import { resolutionsIn } from "../known-findings.js";
import { answerSchemaOf, type Briefing, composeRequest, type Role } from "./request.js";
import type { Reviewer } from "./staff.js";

export interface Progress {
  role: Role;
  /** `kept` is an answer from an earlier attempt. `retried` says that an invalid answer is asked for again. */
  step: "started" | "kept" | "retried" | "answered" | "failed";
  seconds?: number;
  /** How many it raised. */
  candidates?: number;
  failure?: string;
}

interface Task<T> extends Reviewer<Role> {
  candidates?: Candidate[];
  /** Others work in the same checkout at the same time. */
  isShared: boolean;
  read(document: Record<string, unknown>, asked: LensQuestion): T;
  explainsExit?(answer: T): boolean;
}

type Hearing<T> = Heard<T> | { failure: string };

/** The reviewers of one snapshot. */
export class Panel {
  /** One checkout for the presets, whose agent files are made inert, and one for commands. */
  private readonly shared = new Map<boolean, Promise<Desk>>();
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
  async hear(reviewers: readonly Reviewer[]): Promise<Heard<Raised>[]> {
    const keyOf = ({ role, command }: Reviewer): `answer-${string}` =>
      `answer-${role}-${shortHash(identityHash("reviewer", [command].flat()))}${presetIn(command) ? "-preset" : ""}`;
    const earlier = reviewers.map((reviewer) => this.kept.read(keyOf(reviewer)));
    const isShared = !this.isApart && earlier.filter((heard) => !heard).length > 1;
    const sofar = [...earlier];
    const attempts = reviewers.map(async (reviewer, index): Promise<Hearing<Raised>> => {
      const { role } = reviewer;
      const before = earlier[index];
      if (before) {
        this.report({ role, step: "kept", candidates: before.candidates.length });
        return before;
      }
      let isAnalyser = role === "advisory";
      const heard = await this.ask<Raised>({
        ...reviewer,
        isShared,
        read: (document, asked) => {
          isAnalyser ||= isSarif(document);
          if (role === "advisory") return readToolAnswer(document, asked, null);
          return readLensAnswer(document, asked, role);
        },
        explainsExit: ({ candidates }) => isAnalyser && candidates.length > 0,
      });
      if ("failure" in heard) return heard;
      // What one lens has raised needs a disposition, even if another never answers.
      sofar[index] = heard;
      this.kept.save("candidates", gatherCandidates(sofar.flatMap((one) => one ?? [])));
      this.kept.save(keyOf(reviewer), heard);
      return heard;
    });
    // The checkout must outlive every reviewer, even when one attempt throws.
    await Promise.allSettled(attempts);

    const hearings = await Promise.all(attempts);
    const problems = hearings.flatMap((heard, index) =>
      "failure" in heard ? [{ path: reviewers[index]?.role ?? "", message: heard.failure }] : [],
    );
    if (problems.length > 0) throw this.failure(problems);
    return hearings.filter((heard): heard is Heard<Raised> => !("failure" in heard));
  }

  async verify(command: ReviewerCommand, candidates: Candidate[]): Promise<Heard<ReviewResult>> {
    const known = this.briefing.frozen;
    const heard = await this.ask({
      role: "verifier",
      command,
      candidates,
      isShared: false,
      read: (document, asked) => {
        const result = readVerifierAnswer(document, asked, candidates);
        resolutionsIn(result, [...known.open_findings, ...known.decided_findings], known.other_findings);
        return result;
      },
    });
    if (!("failure" in heard)) return heard;
    throw this.failure([{ path: "verifier", message: heard.failure }]);
  }

  private desk(isPreset: boolean): Promise<Desk> {
    const { view, frozen, material } = this.briefing;
    // No file of the snapshot can have the snapshot's own hash in its name.
    const inertSuffix = isPreset ? `.inert-${shortHash(frozen.snapshot_hash)}` : undefined;
    const desk =
      (!this.isApart && this.shared.get(isPreset)) ||
      Desk.open({ ...view.capture, submodules: material.submodules, inertSuffix });
    this.shared.set(isPreset, desk);
    return desk;
  }

  private async ask<T extends Raised | ReviewResult>(task: Task<T>): Promise<Hearing<T>> {
    const { role, command } = task;
    const { view, frozen } = this.briefing;
    const { root } = view.ledger.repo;
    const desk = await this.desk(presetIn(command) !== null);
    const { request, notShown } = composeRequest(this.briefing, desk, task);
    const asked = { snapshotHash: frozen.snapshot_hash, roots: [desk.folder, root] };
    // The checkout has no ignored files, and installed tools are such.
    const fromRoot = (word: string, index: number): string =>
      index === 0 && word.includes("/") ? resolve(root, word) : word;
    const who = role === "verifier" ? "The verifier" : `The ${words(role)} reviewer`;
    const started = performance.now();
    this.report({ role, step: "started" });
    let answered = await askAgent(view.ledger, {
      who,
      command: Array.isArray(command) ? command.map(fromRoot) : command,
      cwd: desk.folder,
      request,
      indent: 1,
      values: { role, root },
      answer: {
        keys: ANSWER_KEYS,
        schema: answerSchemaOf(role),
        read: (document) => task.read(desk.withTrueNames(document) as Record<string, unknown>, asked),
        explainsExit: task.explainsExit,
      },
      onRetry: (failure) => this.report({ role, step: "retried", failure }),
    });

    // Whoever made the change, this reviewer may have read it.
    const touched = await desk.touchedFiles();
    if (touched.length > 0) {
      if (task.isShared) this.kept.save("apart", true);
      const how = task.isShared ? "ran while it or another reviewer changed the shared" : "changed the";
      const also = "failure" in answered ? `; it also ${answered.failure}` : "";
      answered = { failure: `${how} checkout (${someOf(touched)}), so its answer is void${also}` };
    }
    const seconds = Math.round((performance.now() - started) / 100) / 10;
    if ("failure" in answered) {
      this.report({ role, step: "failed", seconds, failure: answered.failure });
      return answered;
    }
    const { answer, account, warnings } = answered;
    const said: Raised | ReviewResult = answer;
    const raised = "candidates" in said ? said : undefined;
    this.report({ role, step: "answered", seconds, candidates: raised?.candidates.length });
    const lacking = `The reviewers' checkout lacked ${count(desk.absent.length, "file")} that this partial clone could not fetch: ${someOf(desk.absent)}.`;
    const admitted = admissionsIn(raised?.notes ?? "");
    const gaps = [admitted && `${who} notes: ${admitted}`, desk.absent.length > 0 && lacking];
    const minutes = {
      account: { role, ...account },
      notShown: notShown.map(({ path, reason }) => ({ path, reason })),
      warnings: [...warnings, ...(raised?.warnings ?? []), ...gaps.flatMap((gap) => gap || [])],
    };
    return { ...answer, minutes };
  }

  private failure(problems: Problem[]): ReviewReportError {
    const who = problems.map(({ path }) => path).join(", ");
    const apart = !this.isApart && this.kept.read("apart");
    const message = `No usable answer came from: ${who}. No review was used.`;
    const hint = `Mend the cause, then run \`${this.again}\` again. The other answers are kept${apart ? ", and each of these gets a checkout of its own, which shows who changes it" : ""}.`;
    return refusal("reviewer_failed", message, hint, problems);
  }
}
