/**
 * Under a policy, a record counts only if someone whom the rules name has signed it. Any other is advice: it is kept
 * in a lineage of its own, so it covers, blocks, withdraws and collides with nothing that counts.
 *
 * Say only `ci` may review, and the author writes three reviews of the goal `login`, with their own key or none. The
 * first review that `ci` signs is still review 1 of `login`, and the author's dismissal of its blocker does nothing.
 */

import type { Signature } from "../git/history.js";
import { type LedgerRecord, type OverrideRecord, reportFindings } from "../records/record.js";
import { layoutOf } from "../records/registry.js";
import { holderOf, hostUser, isAmongAuthors, isNamed, type Person } from "../settings/people.js";
import { type Policy, pathsConcerned } from "../settings/policy.js";
import { type Circle, circleRules, circleWords, isIn, namesPeople } from "../settings/rules.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { fileName } from "../util/paths.js";
import { restoreLapsed } from "./lapsed-trust.js";
import { assembleLineage, type Lineage } from "./lineage.js";
import type { RecordGroup, SignatureFile, StoredRecord } from "./read/store.js";

/** What a policy makes of a record. */
export interface Trust {
  /** Those whom its good signatures stand for. The first is shown. With none, it is self-reported. */
  people: readonly Person[];
  /** The signatures beside it that show that. */
  signatures: readonly SignatureFile[];
  /** Why it does not count. Null when it does. */
  advice: string | null;
  /** It is a decision that would count, were it not about advice. */
  isOnlyAboutAdvice?: boolean;
  /** The policy that it counts under, if that is no longer in force. */
  under?: Policy;
}

/** A record's verified reviewer or decider. Null when it is self-reported. */
export function verifiedName({ trust }: Pick<StoredRecord, "trust">): string | null {
  return trust?.people[0]?.name ?? null;
}

/** The signature by which a record counts, else any good one. */
export function bestSignature({ trust, signedBy }: StoredRecord): SignatureFile | undefined {
  return trust?.signatures[0] ?? signedBy?.[0]?.file;
}

export function isAdvice({ entries: [first] }: Pick<Lineage, "entries">): boolean {
  return Boolean(first?.trust?.advice);
}

export function reviewedPaths({ authority }: LedgerRecord): readonly string[] {
  return authority.normalized_target.inclusive_scope;
}

/** Why a person is not in a circle. Null when they are. `authors` is null when no record says who they are. */
export function exclusionFrom(
  circle: Circle,
  person: Person,
  authors: readonly string[] | null,
): string | null {
  if (!isIn(person, circle.lists))
    return `${circleRules(circle)} wants ${circleWords(circle)}, and not ${person.name}`;
  if (circle.mayBeAuthor) return null;
  if (authors === null) return "it does not say who wrote the change, and an author may not decide";
  return isAmongAuthors(person, authors)
    ? `${person.name} is an author of the change, and self_decide is off`
    : null;
}

/** Who wrote a change, by all that these records say. */
export function authorsIn(records: readonly (LedgerRecord | null | undefined)[]): string[] | null {
  const lists = records.flatMap((record) => (record?.terms.authors ? [record.terms.authors] : []));
  return lists.length > 0 ? lists.flat() : null;
}

function firstExclusion(
  paths: readonly string[],
  circleOf: (path: string) => Circle,
  person: Person,
  authors: readonly string[] | null,
): string | null {
  const seen = new Set<Circle>();
  for (const path of paths) {
    const circle = circleOf(path);
    const why = seen.has(circle) ? null : exclusionFrom(circle, person, authors);
    if (why) return `for ${path}, ${why}`;
    seen.add(circle);
  }
  return null;
}

/** A review vouches for its change as a whole, so its signer must be allowed every file. */
export function whyNotReviewer({ rules }: Policy, person: Person, paths: readonly string[]): string | null {
  return firstExclusion(paths, (path) => rules.of(path).reviewers, person, null);
}

export function whyNotDecider(
  { rules }: Policy,
  person: Person,
  paths: readonly string[],
  authors: readonly string[] | null,
): string | null {
  return firstExclusion(paths, (path) => rules.of(path).deciders, person, authors);
}

/** Whether a record that counts may speak for these files, which `review` read. It may count for other files alone. */
export function speaksFor(
  inForce: Policy,
  { record, trust }: StoredRecord,
  paths: readonly string[],
  review?: LedgerRecord,
): boolean {
  const policy = trust?.under ?? inForce;
  if (!trust || trust.advice || !namesPeople(policy.settings)) return true;
  const isDecision = record?.kind === "approval" || record?.kind === "override";
  return trust.people.some(
    (person) =>
      (isDecision
        ? whyNotDecider(policy, person, paths, authorsIn([record, review]))
        : whyNotReviewer(policy, person, paths)) === null,
  );
}

/** The people behind a record's signatures, or why there are none. */
function signersOf(stored: StoredRecord, { keys, allKeys, settings }: Policy, ofCommit?: Signature): Trust {
  const known = (stored.signedBy ?? []).flatMap(({ key, file }) => {
    const holder = holderOf(keys, key);
    return holder ? [{ holder, file }] : [];
  });
  const user = stored.record?.terms.hostUser;
  const vouching = known.filter(
    ({ holder }) => !user || settings.host_signers.some((name) => isNamed(holder, name)),
  );
  const people = vouching.map(({ holder }) => (user ? hostUser(keys, user) : holder));
  if (people.length > 0) return { people, signatures: vouching.map(({ file }) => file), advice: null };
  if (ofCommit?.status === "good" && !user)
    return { people: [{ name: ofCommit.signer ?? "a known key", names: [] }], signatures: [], advice: null };

  const [foreign] = stored.signedBy ?? [];
  let advice = "it is not signed";
  if (known[0])
    advice = `it speaks for @${user?.login}, and host_signers does not name ${known[0].holder.name}`;
  else if (foreign && holderOf(allKeys, foreign.key))
    advice = `its key has expired, or is not valid yet, by the dates in ${settings.allowed_signers}`;
  else if (foreign) advice = `its key, ${foreign.key}, is not in ${settings.allowed_signers}`;
  else if (stored.signatures) advice = "its signature does not match its content";
  else if (ofCommit?.status === "unverified")
    advice = `its commit is signed by no key of ${settings.allowed_signers}`;
  return { people: [], signatures: [], advice };
}

/** The files that an override has an effect on. They are read from the record that it is about, which its signer did not write. */
function pathsDecided(
  { result }: OverrideRecord,
  about: LedgerRecord | null | undefined,
  group: RecordGroup,
): string[] {
  // Nothing tells which files a record that is gone or damaged was about, so the strictest rule applies.
  if (!about) return [SETTINGS_FILE];
  if (result.form === "stands")
    return group.flatMap(({ record }) => (record?.runId === about.runId ? reviewedPaths(record) : []));
  const named = reportFindings(about).filter(({ id }) => result.findings.includes(id));
  const reviewed = reviewedPaths(about);
  return result.form === "accept" && named.length > 0
    ? named.flatMap((finding) => pathsConcerned(finding, reviewed))
    : [...reviewed];
}

/** An approval is of each file by itself, so it counts if it is good for any. */
export function whyNotApprover(
  { rules }: Policy,
  person: Person,
  paths: readonly string[],
  authors: readonly string[] | null,
): string | null {
  let first: string | null = null;
  for (const path of paths) {
    const { deciders, approvals } = rules.of(path);
    const reasons = [...approvals, deciders].map((circle) => exclusionFrom(circle, person, authors));
    if (reasons.includes(null)) return null;
    first ??= `for ${path}, ${reasons[0]}`;
  }
  return first;
}

function objectionTo(
  { record }: StoredRecord,
  person: Person,
  policy: Policy,
  group: RecordGroup,
): string | null {
  // What cannot be read may say anything, but only if its signer may say something.
  if (!record) return policy.rules.givesSay(person) ? null : `no rule lets ${person.name} review or decide`;
  if (record.kind === "approval")
    return whyNotApprover(policy, person, reviewedPaths(record), record.terms.authors);
  if (record.kind !== "override") return whyNotReviewer(policy, person, reviewedPaths(record));
  const about = group.find((one) => one.record && one.sha256 === record.result.record_sha256)?.record;
  return whyNotDecider(policy, person, pathsDecided(record, about, group), authorsIn([record, about]));
}

function trustIn(stored: StoredRecord, policy: Policy, group: RecordGroup, ofCommit?: Signature): Trust {
  const signed = signersOf(stored, policy, ofCommit);
  // An object that this clone lacks may be anything, and nobody can push one.
  if (stored.fault?.code === "record_unreadable") return { ...signed, advice: null };
  if (signed.advice) return signed;
  if (stored.isMisnamed)
    return { ...signed, advice: "it is a copy of a report or decision under another name" };
  const reasons = signed.people.map((person) => objectionTo(stored, person, policy, group));
  const people = signed.people.filter((_person, at) => reasons[at] === null);
  return people.length > 0 ? { ...signed, people } : { ...signed, advice: reasons[0] ?? null };
}

export type Trusted = StoredRecord & { trust: Trust };

export function isReview({ record }: StoredRecord): boolean {
  return record?.kind === "review-report" || record?.kind === "closeout";
}

/** Someone who may review only `docs/` must not use up the reviews of a goal about `pay/`, by giving theirs its name. */
function demoteIntruders(all: readonly Trusted[], policy: Policy): void {
  const reviews = all.filter((one) => isReview(one) && !one.trust.advice);
  const mayReview = (one: Trusted, other: Trusted): boolean =>
    speaksFor(policy, one, reviewedPaths(other.record as LedgerRecord));
  const leadsTo = (earlier: Trusted, later: Trusted | undefined): boolean =>
    later !== undefined &&
    (later === earlier ||
      leadsTo(
        earlier,
        reviews.find(({ sha256 }) => sha256 === later.record?.previous),
      ));
  const intruders = reviews.filter((one) =>
    reviews.some((other) => !mayReview(one, other) && mayReview(other, one) && !leadsTo(one, other)),
  );
  for (const one of intruders)
    one.trust = { ...one.trust, advice: `its change has files that ${verifiedName(one)} may not review` };
}

/** A decision goes with the record that it is about. */
function demoteDecisionsOnAdvice(all: readonly Trusted[]): void {
  const isAboutAdvice = ({ record, trust }: Trusted): boolean => {
    const about = all.filter(
      ({ sha256 }) => record?.kind === "override" && sha256 === record.result.record_sha256,
    );
    return !trust.advice && about.length > 0 && about.every((one) => one.trust.advice);
  };
  for (let found = all.find(isAboutAdvice); found; found = all.find(isAboutAdvice))
    found.trust = {
      ...found.trust,
      advice: "it is about a report that does not count",
      isOnlyAboutAdvice: true,
    };
}

/** Product, deal, contract and cycle reviews never reach the gate, so its policy says nothing of them. */
function isOfOtherKind(group: RecordGroup): boolean {
  if (group.some((one) => isReview(one) || one.record?.kind === "approval")) return false;
  return group.some(({ path, record }) => layoutOf(path).isShared || (record && record.kind !== "override"));
}

/** One goal's or subject's records, as two lineages. */
export interface GoalSides {
  counted: Lineage;
  advice: Lineage;
}

/**
 * Gives each record its trust. `ofCommits` is the gate's alone: with signers and no rule that names people, only the
 * gate asks for a signature, and takes one on a record's commit too.
 */
export function withTrust<T extends StoredRecord>(
  group: readonly T[],
  policy: Policy,
  ofCommits?: ReadonlyMap<string, Signature>,
): readonly T[] {
  if (policy.settings.allowed_signers === null) return group;
  const [isRuled, isOutside] = [namesPeople(policy.settings), isOfOtherKind(group)];
  const trustUnder = (one: StoredRecord, under: Policy): Trust => {
    // A rebase signs every commit anew, so a commit's signature does not show that its signer has written the record.
    if (!isOutside && namesPeople(under.settings)) return trustIn(one, under, group);
    if (!isOutside && ofCommits) return trustIn(one, under, group, ofCommits.get(one.sha256));
    return { ...signersOf(one, under), advice: null };
  };
  const all = group.map((one) => ({ ...one, trust: trustUnder(one, policy) }));
  if (policy.earlier) restoreLapsed(all, policy, trustUnder);
  if (isOutside) return all;
  if (isRuled && all.length > 1) demoteIntruders(all, policy);
  demoteDecisionsOnAdvice(all);
  return all;
}

/** Of records that have their trust. */
export function sidesOf(group: RecordGroup): GoalSides {
  const counted = assembleLineage(group.filter(({ trust }) => !trust?.advice));
  const names = new Set(counted.entries.map(({ path }) => fileName(path)));
  const advice = assembleLineage(
    group.filter(({ trust }) => trust?.advice),
    names,
  );
  return { counted, advice };
}

/** The lineages that a group of records makes under a policy: the one that counts, and then any advice. */
export function lineagesOf(group: RecordGroup, policy: Policy): Lineage[] {
  const { counted, advice } = sidesOf(withTrust(group, policy));
  if (advice.entries.length === 0) return [counted];
  return counted.entries.length > 0 ? [counted, { ...advice, isBesideCounted: true }] : [advice];
}
