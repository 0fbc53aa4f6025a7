/**
 * Makes people's comments into signed records in their names. Each job reads all comments, so none is lost with its event.
 *
 * A decision is about what was there when it was made. Say Ann approves, and the author pushes before the job runs. Her
 * approval is then not recorded, and she is told so.
 */

import { isOpenBlocker, type JudgedFinding } from "../gate/rules/judged-finding.js";
import { isEvidence } from "../ledger/lineage.js";
import { whyNotApprover, whyNotDecider } from "../ledger/trust.js";
import type { HostRole, HostUser } from "../records/decisions/schema.js";
import { approveTarget } from "../review/decisions/approve.js";
import { decideFinding } from "../review/decisions/decide-finding.js";
import { overrideRecord } from "../review/decisions/override.js";
import type { Envelope } from "../review/submit/envelope.js";
import { hostUser, isNamed, type Person } from "../settings/people.js";
import { hasCode } from "../util/errors.js";
import { remember } from "../util/groups.js";
import type { Clone } from "./clone.js";
import type { Host, PullRequest, Pushes, Remark } from "./host.js";
import { hasMark, replyMark } from "./marks.js";
import { REPLIES } from "./replies.js";
import { type Request, requestIn } from "./requests.js";
import { goalName, numberIn, type Standing, standingOf, targetOf } from "./standing.js";

export interface Decided {
  standing: Standing;
  /** The SHA-256 of each new record. */
  records: string[];
  /** To be posted once those are published. */
  replies: { to: Remark; text: string }[];
  /** Someone with write access has asked for a review of this very content, or has approved it. */
  isAsked: boolean;
}

interface Outcome {
  reply?: string;
  records?: Envelope[];
}

function isRaisedAfter({ raised_at }: JudgedFinding, { at }: Remark): boolean {
  return Date.parse(raised_at) > at;
}

class Decisions {
  isAsked = false;
  private pushes: Promise<Pushes> | undefined;
  private readonly roles = new Map<string, Promise<HostRole | null>>();

  constructor(
    private readonly host: Host,
    private readonly clone: Clone,
    private readonly pull: PullRequest,
    private readonly remarks: readonly Remark[],
    public standing: Standing,
  ) {}

  private pushed(): Promise<Pushes> {
    this.pushes ??= this.host.pushesTo(this.pull);
    return this.pushes;
  }

  private async isOfThisContent({ at, commit }: Remark): Promise<boolean> {
    return (commit === undefined || commit === this.pull.head) && (await this.pushed()).lastAt < at;
  }

  /** A finding may be of another pull request, as in a stack. Its authors must not decide about it from here. */
  private async authorsOf(findings: readonly JudgedFinding[]): Promise<string[]> {
    const logins = [...(await this.pushed()).authors];
    for (const number of new Set(findings.flatMap(({ goal }) => numberIn(goal) ?? [])))
      if (number !== this.pull.number)
        logins.push(...(await this.host.pushesTo(await this.host.pullRequest(number))).authors);
    return [...new Set(logins)].map((login) => `@${login}`);
  }

  /** `about` has the findings that their decision would close. */
  private async whoWrote(
    remark: Remark,
    about: readonly JudgedFinding[] = [],
  ): Promise<{ person: Person; user: HostUser & { authors: string[] } } | null> {
    const role = await remember(this.roles, remark.login, () => this.host.roleOf(remark));
    if (role === null) return null;
    const authors = await this.authorsOf(about);
    const user = { login: remark.login, role, source: remark.url, authors };
    return { person: hostUser(this.standing.policy.keys, user), user };
  }

  private changedPaths(): string[] {
    return this.standing.checked.files.map(({ path }) => path);
  }

  /** Why a remark does not ask for a review. Null when it does. */
  async whyNotAsking(remark: Remark): Promise<string | null> {
    if (!(await this.isOfThisContent(remark))) return REPLIES.pushedSince;
    // Once a writer has asked, anyone may have a review that failed tried again.
    if (this.isAsked) return null;
    const who = await this.whoWrote(remark);
    return who && isNamed(who.person, "role:write") ? null : REPLIES.mayNotAsk;
  }

  private async onFinding(remark: Remark, request: Request & { do: "dismiss" | "accept" }): Promise<Outcome> {
    const { findings, open, policy } = this.standing;
    const finding = findings.find(({ id }) => id === request.id);
    if (!finding) return { reply: REPLIES.noSuchFinding(request.id, findings) };
    if (finding.state !== "open") return { reply: REPLIES.closedAlready(finding) };
    // An earlier pull request with this content may have raised it too.
    const alike = open.filter(({ id, file }) => id === finding.id && file === finding.file);
    const paths = finding.file === null ? this.changedPaths() : [finding.file];
    const who = await this.whoWrote(remark, alike);
    const refusal = { reply: REPLIES.mayNotDecide(remark, policy, paths) };
    if (!who || whyNotDecider(policy, who.person, paths, who.user.authors)) return refusal;
    if (alike.some((one) => isRaisedAfter(one, remark))) return { reply: REPLIES.reviewedSince };
    const records: Envelope[] = [];
    for (const { id, record_sha256: record } of alike) {
      const decision = request.do === "dismiss" ? "false_positive" : "accepted";
      const decided = { id, record, decision, reason: request.reason, onBehalfOf: who.user } as const;
      records.push(await decideFinding({ ...this.clone.options, ...decided }));
    }
    const counts = records.every(({ not_counted }) => !not_counted);
    return counts ? { records, reply: REPLIES.decided(remark, request.do, finding) } : refusal;
  }

  private async approve(remark: Remark, rationale: string): Promise<Outcome> {
    const { open, policy, goals } = this.standing;
    // The host itself shows that a press of its button is out of date.
    if (!(await this.isOfThisContent(remark))) return remark.button ? {} : { reply: REPLIES.pushedSince };
    const blockers = open.filter(isOpenBlocker);
    const who = await this.whoWrote(remark, blockers);
    const refusal = { reply: REPLIES.mayNotDecide(remark, policy, this.changedPaths()) };
    if (!who || whyNotApprover(policy, who.person, this.changedPaths(), who.user.authors)) return refusal;
    if (blockers.some((one) => isRaisedAfter(one, remark))) return { reply: REPLIES.reviewedSince };
    const target = targetOf(this.pull, goals.at(-1) ?? goalName(this.pull.number, 0));
    const envelope = await approveTarget({
      ...this.clone.options,
      ...target,
      rationale,
      onBehalfOf: who.user,
    });
    if (envelope.not_counted) return refusal;
    const isQuiet = remark.button && blockers.length === 0;
    return {
      records: [envelope],
      reply: isQuiet ? undefined : REPLIES.approved(remark, this.pull, blockers),
    };
  }

  /** Takes back the approvals that this person gave before. */
  private async withdraw(remark: Remark, rationale: string): Promise<Outcome> {
    const later = new Set(this.remarks.filter(({ at }) => at > remark.at).map(({ url }) => url));
    const own = this.standing.entries.filter(isEvidence).filter(({ record }) => {
      const giver = record?.kind === "approval" && record.terms.hostUser;
      return giver && giver.login === remark.login && !later.has(giver.source ?? "");
    });
    const who = own.length > 0 && (await this.whoWrote(remark));
    if (!who) return {};
    const records: Envelope[] = [];
    const decision = { withdraw: true, rationale, onBehalfOf: who.user };
    for (const { sha256 } of own)
      records.push(await overrideRecord({ ...this.clone.options, record: sha256, ...decision }));
    if (records.every(({ not_counted }) => !not_counted))
      return { records, reply: REPLIES.withdrawn(remark) };
    return { reply: REPLIES.mayNotDecide(remark, this.standing.policy, this.changedPaths()) };
  }

  async carryOut(remark: Remark, request: Request): Promise<Outcome> {
    switch (request.do) {
      case "nothing":
        return { reply: REPLIES.notUnderstood(request.why) };
      case "review":
        return this.needsAsking
          ? { reply: (await this.whyNotAsking(remark)) ?? REPLIES.asked(this.pull) }
          : {};
      case "approve":
        return this.approve(remark, request.reason);
      case "withdraw":
        return this.withdraw(remark, request.reason);
      default:
        return this.onFinding(remark, request);
    }
  }

  get needsAsking(): boolean {
    return this.pull.isFork || this.pull.isDraft;
  }
}

/** Only a person's last press of a button stands. */
function isOutdone(remark: Remark, all: readonly Remark[]): boolean {
  return (
    Boolean(remark.button) && all.findLast(({ button, login }) => button && login === remark.login) !== remark
  );
}

export async function decideAll(
  host: Host,
  clone: Clone,
  pull: PullRequest,
  remarks: readonly Remark[],
): Promise<Decided> {
  const decisions = new Decisions(host, clone, pull, remarks, await standingOf(clone, pull));
  const decided: Pick<Decided, "records" | "replies"> = { records: [], replies: [] };
  for (const remark of remarks.filter((one) => !isOutdone(one, remarks))) {
    const { findings, entries } = decisions.standing;
    const request = requestIn(
      remark,
      findings.map(({ id }) => id),
    );
    if (!request) continue;
    const isAsking = decisions.needsAsking && (request.do === "review" || request.do === "approve");
    decisions.isAsked ||= isAsking && (await decisions.whyNotAsking(remark)) === null;
    const isDone =
      entries.some(({ record }) => record?.terms.hostUser?.source === remark.url) ||
      remarks.some((other) => hasMark(other, replyMark(remark)));
    if (isDone) continue;
    const { reply, records = [] } = await decisions
      .carryOut(remark, request)
      .catch((error: unknown): Outcome => {
        if (hasCode(error, "invalid_input", "empty_target", "record_not_found", "wrong_state"))
          return { reply: REPLIES.refused(error) };
        throw error;
      });
    if (reply) decided.replies.push({ to: remark, text: reply });
    decided.records.push(...records.map(({ report_sha256 }) => report_sha256));
    if (records.length > 0) decisions.standing = await standingOf(clone, pull);
  }
  return { ...decided, standing: decisions.standing, isAsked: decisions.isAsked };
}
