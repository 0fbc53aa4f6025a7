// A rule that names a stranger, or that nobody could meet, would lock a team out of its own repository.

import { posix } from "node:path";
import { HOST_ROLES, type HostRole } from "../records/decisions/schema.js";
import { inFile, type Problem } from "../util/errors.js";
import { count, someOf } from "../util/text.js";
import { samplePath } from "./patterns.js";
import { isSameName, roleIn } from "./people.js";
import { namesPeople, Rules } from "./rules.js";
import { type Rule, SETTINGS_FILE, type Settings } from "./settings.js";
import { parseSigners, type Signer } from "./signers.js";

function nameProblems(settings: Settings, signers: readonly Signer[]): Problem[] {
  const { rules, host_signers: hosts, allowed_signers: file } = settings;
  const known = [...new Set(signers.flatMap(({ names }) => names))];
  const asKey = (name: string): string | null =>
    known.some((one) => isSameName(one, name))
      ? null
      : `has no key for records in ${file}, which names ${someOf(known, 10) || "nobody"}`;
  const asPerson = (name: string): string | null => {
    const role = roleIn(name);
    if (role !== undefined && !HOST_ROLES.includes(role as HostRole))
      return `is no role; those are ${HOST_ROLES.join(", ")}`;
    if (asKey(name) === null || (role === undefined && !name.startsWith("@"))) return asKey(name);
    return hosts.length > 0
      ? null
      : "is known only to a host, and host_signers names nobody who could speak for one";
  };
  const check = (path: string, names: readonly string[] | undefined, fault: typeof asKey): Problem[] =>
    (names ?? []).flatMap((name) => (fault(name) ? [{ path, message: `"${name}" ${fault(name)}` }] : []));
  return [
    ...check("host_signers", hosts, asKey),
    ...rules.flatMap(({ reviewed_by, decided_by }, at) => [
      ...check(`rules[${at}].reviewed_by`, reviewed_by, asKey),
      ...check(`rules[${at}].decided_by`, decided_by, asPerson),
    ]),
  ];
}

/** A file of each rule, and files where the approvals of one rule could meet the people of another. */
function telltalePaths(rules: readonly Rule[]): string[] {
  const samples = (key: keyof Rule): string[] =>
    rules.flatMap((rule) => (rule[key] ? rule.paths.map(samplePath) : []));
  const [counted, named] = [samples("approvals"), samples("decided_by")];
  const crossed = (folders: string[], files: string[]): string[] =>
    folders.flatMap((one) => files.map((other) => posix.join(posix.dirname(one), posix.basename(other))));
  return [
    ...new Set([...counted, ...named, ...crossed(counted, named), ...crossed(named, counted), SETTINGS_FILE]),
  ];
}

function approvalProblems(settings: Settings, signers: readonly Signer[]): Problem[] {
  const rules = new Rules(settings, signers);
  const messages = new Map<string, string>();
  for (const path of telltalePaths(settings.rules))
    for (const { count: wanted, lists, rule } of rules.of(path).approvals) {
      const people = rules.peopleIn(lists, wanted).map(({ name }) => name);
      if (people.length < wanted && !messages.has(rule))
        messages.set(
          rule,
          `${rule} wants ${count(wanted, "approval")} of a file such as ${path}, and only ${someOf(people) || "nobody"} could give one`,
        );
    }
  return [...messages.values()].map((message) => ({ path: "approvals", message }));
}

/** What sound rules lack when only these keys are valid. It depends on the day, so it is asked only of a change. */
export function lapsedKeyProblems(settings: Settings, valid: readonly Signer[]): Problem[] {
  if (!namesPeople(settings)) return [];
  const rules = new Rules(settings, valid);
  const keyless = settings.rules.flatMap((rule, at) =>
    (["reviewed_by", "decided_by"] as const)
      .filter((key) => rule[key] && rules.peopleIn([{ names: rule[key], rule: key }]).length === 0)
      .map((key) => ({ path: `rules[${at}].${key}`, message: "names nobody whose key is valid today" })),
  );
  return inFile(keyless.length > 0 ? keyless : approvalProblems(settings, valid), SETTINGS_FILE);
}

/** `signersText` is the file that `allowed_signers` names, or null if it is missing. */
export function ruleProblems(settings: Settings, signersText: string | null): Problem[] {
  const file = settings.allowed_signers;
  if (!namesPeople(settings) && settings.host_signers.length === 0) return [];
  if (file === null || signersText === null) {
    const lack = file === null ? "is missing" : `names ${file}, which is not there`;
    const message = `${lack}, so no signature could count; it is the file that lists each signer's public key`;
    return inFile([{ path: "allowed_signers", message }], SETTINGS_FILE);
  }
  const { signers, faults } = parseSigners(signersText);
  if (faults.length > 0) return faults.map((message) => ({ path: file, message }));
  if (signers.length === 0) return [{ path: file, message: "has no key that may sign records" }];
  const unknown = nameProblems(settings, signers);
  return inFile(unknown.length > 0 ? unknown : approvalProblems(settings, signers), SETTINGS_FILE);
}
