import { alwaysBlocks } from "../../records/findings.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { presetIn } from "../../settings/reviewers.js";
import type { Problem } from "../../util/errors.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import { count, someOf, words } from "../../util/text.js";
import type { AgentAnswer, AgentCall, Answered, AnswerRules, Meter } from "../agents/agent.js";
import { askInCheckout } from "../agents/agent.js";
import { inertSuffixFor, ReviewCheckout } from "../agents/checkout.js";
import { fromRoot } from "../agents/command.js";
import type { Question } from "../agents/fan-out.js";
import { askAll } from "../agents/fan-out.js";
import { Throttle } from "../agents/throttle.js";
import { isSarif } from "../candidates/advisory.js";
import type { Raised } from "../candidates/candidates.js";
import { requireAnswered, resolutionsIn } from "../known-findings.js";
import type { LensQuestion } from "./answers.js";
import { ANSWER_KEYS, readLensAnswer, readToolAnswer, readVerifierAnswer } from "./answers.js";
import type { Call } from "./compose.js";
import type { KeptAnswers } from "./kept-answers.js";
import { keyOf } from "./kept-answers.js";
import { nameOf } from "./plan.js";
import type { Briefing, VerifierWork } from "./request.js";
import { withAtSigns } from "./request-forms.js";
import type { Role } from "./roles.js";
import { answerSchemaOf, callWords, isAnalyser } from "./roles.js";

export interface Progress {
  role: Role;
  /** The role, with its part when the change was split. No two calls of a run have one name. */
  name: string;
  /**
   * `kept` is an answer from an earlier attempt. `retried` says that an invalid answer is asked for again, and `waiting`
   * that the service's rate limit was met.
   */
  step: "started" | "kept" | "retried" | "waiting" | "answered" | "failed";
  seconds?: number;
  /** How many it raised. */
  candidates?: number;
  failure?: string;
}

/** How one call's answer is read. */
interface AnswerReading<T> extends Pick<AnswerRules<T>, "explainsExit" | "passesAlone"> {
  read(document: Record<string, unknown>, asked: LensQuestion): T;
}

/** A preset's checkout has its agent files made inert. An analyser's alone shows secrets, as it may be there to find them. */
type CheckoutSort = "preset" | "command" | "analyser";

export interface PoolOptions {
  jobs: number;
  /** The command that takes a failed run up again. */
  again: string;
  report(progress: Progress): void;
  meter: Meter | undefined;
}

export function whoIs({ role, part }: Call): string {
  if (role === "verifier") return "The verifier";
  return `The ${role === "all_lenses" ? "" : `${words(role)} `}reviewer${part ? ` of part ${part.number}` : ""}`;
}

function readingOf(call: Call, hasVerifier: boolean): AnswerReading<Raised> {
  const { role } = call;
  let isLog = false;
  return {
    read: (document, asked) => {
      isLog = isSarif(document);
      return isAnalyser(call) ? readToolAnswer(document, asked, null) : readLensAnswer(document, asked, role);
    },
    explainsExit: ({ candidates }) => (isLog || isAnalyser(call)) && candidates.length > 0,
    passesAlone: ({ candidates }) =>
      !hasVerifier && !isLog && !candidates.some(({ proposed }) => !proposed || alwaysBlocks(proposed)),
  };
}

/** Makes the calls of one snapshot. */
export class ReviewerPool {
  /** How many calls were answered now, as against kept from before. */
  paid = 0;
  private readonly shared = new Map<CheckoutSort, Promise<ReviewCheckout>>();
  private readonly isApart: boolean;
  private readonly throttle: Throttle;

  constructor(
    private readonly briefing: Briefing,
    private readonly kept: KeptAnswers,
    private readonly options: PoolOptions,
  ) {
    this.isApart = kept.read("apart") ?? false;
    this.throttle = new Throttle(options.jobs);
  }

  /** Gives the answers in the calls' order. `onAnswer` gets all that there are so far. */
  askReviewers(
    calls: readonly Call[],
    hasVerifier: boolean,
    onAnswer: (soFar: readonly AgentAnswer<Raised>[]) => void,
  ): Promise<AgentAnswer<Raised>[]> {
    return this.askAll(calls, (call) => readingOf(call, hasVerifier), onAnswer);
  }

  async verify(call: Call, { candidates, must_answer }: VerifierWork): Promise<AgentAnswer<ReviewResult>> {
    const { frozen: known } = this.briefing;
    const reading: AnswerReading<ReviewResult> = {
      read: (document, asked) => {
        const result = readVerifierAnswer(document, asked, candidates);
        resolutionsIn(result, [...known.open_findings, ...known.decided_findings], known.other_findings);
        requireAnswered(
          known.open_findings.filter(({ id }) => must_answer.includes(id)),
          result,
        );
        return result;
      },
      passesAlone: ({ findings }) => !findings.some(alwaysBlocks),
    };
    const [verified] = await this.askAll(
      [call],
      () => reading,
      () => {},
    );
    return verified as AgentAnswer<ReviewResult>;
  }

  private askAll<T extends Raised | ReviewResult>(
    calls: readonly Call[],
    reading: (call: Call) => AnswerReading<T>,
    onAnswer: (soFar: readonly AgentAnswer<T>[]) => void,
  ): Promise<AgentAnswer<T>[]> {
    const kept = calls.map((call) => this.kept.read(keyOf(call)) as AgentAnswer<T> | null);
    const isShared = !this.isApart && kept.filter((answer) => !answer).length > 1;
    const questions = calls.map((call, index): Question<AgentAnswer<T>> => {
      const [name, earlier = null] = [nameOf(call, calls), kept[index]];
      const report = (progress: Omit<Progress, "role" | "name">): void =>
        this.options.report({ role: call.role, name, ...progress });
      if (earlier) report({ step: "kept", candidates: raisedIn(earlier.answer)?.candidates.length });
      return {
        name,
        earlier,
        ask: () => this.ask(call, reading(call), isShared, report),
        keep: (answer, soFar) => {
          onAnswer(soFar);
          this.kept.save(keyOf(call), answer);
          this.paid++;
          // Only now, so that what is called answered outlives a kill.
          const candidates = raisedIn(answer.answer)?.candidates.length;
          report({ step: "answered", seconds: answer.account.seconds, candidates });
        },
      };
    });
    return askAll(questions, (problems) => this.failure(problems), this.throttle);
  }

  private checkout(call: Call): Promise<ReviewCheckout> {
    const { view, frozen, material } = this.briefing;
    const sort = presetIn(call.command) ? "preset" : isAnalyser(call) ? "analyser" : "command";
    const inertSuffix = sort === "preset" ? inertSuffixFor(frozen.snapshot_hash) : undefined;
    const mask = sort === "analyser" ? undefined : material.mask;
    const checkout =
      (!this.isApart && this.shared.get(sort)) ||
      ReviewCheckout.open({ ...view.capture, submodules: material.submodules, mask, inertSuffix });
    this.shared.set(sort, checkout);
    return checkout;
  }

  private async ask<T extends Raised | ReviewResult>(
    call: Call,
    reading: AnswerReading<T>,
    isShared: boolean,
    report: (progress: Omit<Progress, "role" | "name">) => void,
  ): Promise<Answered<T>> {
    const { role, command, request } = call;
    const { ledger, frozen } = this.briefing;
    const { root } = ledger.repo;
    const checkout = await this.checkout(call);
    for (const [path, text] of call.attachments) checkout.attach(path, text);
    const asked = { snapshotHash: frozen.snapshot_hash, roots: [checkout.folder, root] };
    const read = (document: object): T =>
      reading.read((presetIn(command) ? withAtSigns(document) : document) as Record<string, unknown>, asked);
    const started = performance.now();
    report({ step: "started" });
    const question: Omit<AgentCall<T>, "cwd"> = {
      who: whoIs(call),
      command: fromRoot(root, command),
      request,
      values: { role, root },
      answer: { ...reading, keys: ANSWER_KEYS, schema: answerSchemaOf(call), read },
      meter: this.options.meter,
      onRetry: (failure) => report({ step: "retried", failure }),
    };
    const answered = await askInCheckout(ledger, checkout, question, isShared);
    if ("wasTouched" in answered && isShared) this.kept.save("apart", true);

    if ("failure" in answered) {
      const seconds = Math.round((performance.now() - started) / 100) / 10;
      report({ step: answered.limit === "rate" ? "waiting" : "failed", seconds, failure: answered.failure });
      return answered;
    }
    const raised = raisedIn(answered.answer);
    const lacking = `The reviewers' checkout lacked ${count(checkout.absent.length, "file")} that this partial clone could not fetch: ${someOf(checkout.absent)}.`;
    const warnings = [
      ...answered.warnings,
      ...(raised?.warnings ?? []),
      ...(checkout.absent.length > 0 ? [lacking] : []),
    ];
    return { ...answered, warnings };
  }

  private failure(problems: Problem[]): ReviewReportError {
    const who = someOf(
      problems.map(({ path }) => callWords(path)),
      8,
    );
    const apart = !this.isApart && this.kept.read("apart");
    const message = `No usable answer came from: ${who}. No review was used.`;
    const hint = `Mend the cause, then run \`${this.options.again}\` again. Any other answers are kept${apart ? ", and each of these gets a checkout of its own, which shows who changes it" : ""}.`;
    return refusal("reviewer_failed", message, hint, problems);
  }
}

function raisedIn(answer: Raised | ReviewResult): Raised | undefined {
  return "candidates" in answer ? answer : undefined;
}
