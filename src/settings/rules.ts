/**
 * What each file requires. For each key, the last of the `rules` that matches the file decides. The gate's own files
 * could relax any rule, so they must meet them all.
 *
 * Say rule 1 has `reviewed_by` for `*`, and rule 2 has `approvals` for `pay/`. Then `pay/fee.js` needs that review and
 * those approvals, `a.js` needs the review, and the settings need both.
 */

import { SEVERITIES, type Severity } from "../records/findings.js";
import { remember } from "../util/groups.js";
import { someOf } from "../util/text.js";
import { isGateFile, ruleMatcher, samplePath } from "./patterns.js";
import { holderOf, hostUser, isNamed, type Person, roleIn } from "./people.js";
import type { Rule, Settings } from "./settings.js";
import type { Signer } from "./signers.js";

/** One rule's list of who may. */
export interface Named {
  names: readonly string[];
  /** Such as "rule 2 (pay/)". */
  rule: string;
}

/** Who may do something: a person on every list. With no list, it is anyone whose key is in the signers file. */
export interface Circle {
  lists: readonly Named[];
  /** An author of the change is among them. */
  mayBeAuthor: boolean;
}

export interface Approvals extends Circle {
  count: number;
  rule: string;
}

export interface Requirement {
  reviewers: Circle;
  deciders: Circle;
  approvals: readonly Approvals[];
  /** Null leaves it to the `blocking_severity` setting. */
  severity: { floor: Severity; rule: string } | null;
  /** It is one of the gate's own files. */
  isStrictest: boolean;
}

/** Whether a rule says anything of who. Only then is a record that does not count set apart by every command. */
export function namesPeople({ rules }: Settings): boolean {
  return rules.some(
    (rule) => rule.reviewed_by || rule.decided_by || rule.approvals || rule.self_decide === false,
  );
}

/** A host's user is in a circle only where a list puts them. */
export function isIn(person: Person, lists: readonly Named[]): boolean {
  if (lists.length === 0) return person.role === undefined;
  return lists.every(({ names }) => names.some((entry) => isNamed(person, entry)));
}

function distinct<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  const keys = items.map((item) => JSON.stringify(keyOf(item)));
  return items.filter((_item, at) => keys.indexOf(keys[at] as string) === at);
}

export class Rules {
  private readonly matchers: ((path: string) => boolean)[];
  private readonly byMatch = new Map<string, Requirement>();
  private readonly byPath = new Map<string, Requirement>();

  constructor(
    private readonly settings: Settings,
    private readonly signers: readonly Signer[],
  ) {
    this.matchers = settings.rules.map(({ paths }) => ruleMatcher(paths));
  }

  of(path: string): Requirement {
    if (this.matchers.length === 0) return this.fromRules([]);
    return remember(this.byPath, path, () => {
      const own = this.fromRules(this.matching(path));
      return isGateFile(this.settings, path) ? this.strictest(own) : own;
    });
  }

  /** Whether a person may review or decide about any file. */
  givesSay(person: Person): boolean {
    return [this.fromRules(this.matching(samplePath("*"))), ...this.inForce()].some(
      ({ reviewers, deciders }) => isIn(person, reviewers.lists) || isIn(person, deciders.lists),
    );
  }

  /** Everyone who could be on these lists. A host has any number of users, and `most` of them stand for those. */
  peopleIn(lists: readonly Named[], most = 1): Person[] {
    const { signers, settings } = this;
    const named = lists.flatMap(({ names }) => names);
    const logins = [
      ...named.filter((name) => name.startsWith("@")).map((name) => name.slice(1)),
      ...Array.from({ length: named.some(roleIn) ? most : 0 }, (_none, at) => `${at}`),
    ];
    const users = settings.host_signers.length > 0 ? logins : [];
    const everyone = [
      ...signers.flatMap(({ key }) => holderOf(signers, key) ?? []),
      ...users.map((login) => hostUser(signers, { login, role: "admin" })),
    ];
    return distinct(
      everyone.filter((person) => isIn(person, lists)),
      ({ name }) => name.toLowerCase(),
    );
  }

  private matching(path: string): number[] {
    return this.matchers.flatMap((matches, index) => (matches(path) ? index : []));
  }

  private fromRules(indexes: readonly number[]): Requirement {
    const last = <K extends keyof Rule>(
      key: K,
    ): { value: NonNullable<Rule[K]>; rule: string } | undefined => {
      const index = indexes.findLast((at) => this.settings.rules[at]?.[key] !== undefined) ?? -1;
      const { paths = [], [key]: value } = this.settings.rules[index] ?? ({} as Rule);
      const rule = `rule ${index + 1} (${someOf(paths, 3)})`;
      return value === undefined ? undefined : { value, rule };
    };
    const listOf = (key: "reviewed_by" | "decided_by"): Named[] =>
      [last(key) ?? []].flat().map(({ value, rule }) => ({ names: value, rule }));

    return remember(this.byMatch, indexes.join(), () => {
      const [reviewers, lists] = [listOf("reviewed_by"), listOf("decided_by")];
      const [approvals, severity] = [last("approvals"), last("blocking_severity")];
      const isOpen = reviewers.length + lists.length + (approvals?.value ?? 0) === 0;
      const deciders = { lists, mayBeAuthor: last("self_decide")?.value ?? isOpen };
      return {
        reviewers: { lists: reviewers, mayBeAuthor: true },
        deciders,
        approvals: approvals?.value ? [{ ...deciders, count: approvals.value, rule: approvals.rule }] : [],
        severity: severity ? { floor: severity.value, rule: severity.rule } : null,
        isStrictest: false,
      };
    });
  }

  /** Each rule as it stands for its own files, where earlier rules fill the keys that it leaves out. */
  private inForce(): Requirement[] {
    return this.settings.rules.flatMap(({ paths }, index) =>
      paths
        .filter((pattern) => !pattern.startsWith("!"))
        .map((pattern) => this.matching(samplePath(pattern)).filter((other) => other < index))
        .map((earlier) => this.fromRules([...earlier, index])),
    );
  }

  /** Where nobody is on every list, as with a team for each folder, the file's own list stands, or else all of them as one. */
  private narrowest(own: Circle, all: readonly Circle[]): Circle {
    const lists = distinct(
      all.flatMap((circle) => circle.lists),
      ({ names }) => names,
    );
    const mayBeAuthor = all.every((circle) => circle.mayBeAuthor);
    if (lists.length < 2 || this.peopleIn(lists).length > 0) return { lists, mayBeAuthor };
    const joined = {
      names: [...new Set(lists.flatMap(({ names }) => names))],
      rule: lists.map(({ rule }) => rule).join(" or "),
    };
    return { lists: own.lists.length > 0 ? own.lists : [joined], mayBeAuthor };
  }

  private strictest(own: Requirement): Requirement {
    const all = [own, ...this.inForce()];
    const circle = (key: "reviewers" | "deciders"): Circle =>
      this.narrowest(
        own[key],
        all.map((one) => one[key]),
      );
    const ofSetting = this.settings.blocking_severity;
    const severities = [
      ...(ofSetting ? [{ floor: ofSetting, rule: "the blocking_severity setting" }] : []),
      ...all.flatMap(({ severity }) => severity ?? []),
    ].sort((one, other) => SEVERITIES.indexOf(one.floor) - SEVERITIES.indexOf(other.floor));
    return {
      reviewers: circle("reviewers"),
      deciders: circle("deciders"),
      approvals: distinct(
        all.flatMap(({ approvals }) => approvals),
        ({ count, lists, mayBeAuthor }) => [count, lists, mayBeAuthor],
      ),
      severity: severities.at(-1) ?? null,
      isStrictest: true,
    };
  }
}

/** Who is in a circle, such as "ci", or "@ann or role:admin, and not an author of the change". */
export function circleWords({ lists, mayBeAuthor }: Circle): string {
  const each = lists.map(({ names }) => names.join(" or "));
  const who = each.length > 1 ? `someone who is both ${each.join(", and ")}` : each[0];
  return `${who ?? "anyone in the signers file"}${mayBeAuthor ? "" : ", but no author of the change"}`;
}

/** The rules that draw a circle, such as "rule 2 (pay/)". */
export function circleRules({ lists }: Circle): string {
  return lists.map(({ rule }) => rule).join(" and ") || "the policy";
}
