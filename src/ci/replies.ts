// What a person is told when they have asked for something.

import type { JudgedFinding } from "../gate/rules/judged-finding.js";
import { roleIn } from "../settings/people.js";
import type { Policy } from "../settings/policy.js";
import type { Circle } from "../settings/rules.js";
import { describeProblems, type ReviewReportError } from "../util/errors.js";
import { code, inline } from "../util/markdown.js";
import { shorten, shortHash } from "../util/text.js";
import { stateWords } from "../views/browse/finding-words.js";
import type { PullRequest, Remark } from "./host.js";
import type { Request } from "./requests.js";

function nameWords(entry: string): string {
  const role = roleIn(entry);
  return role ? `anyone with ${role} access` : code(entry);
}

export function whoIsIn({ lists, mayBeAuthor }: Circle): string {
  const each = lists.map(({ names }) => names.map(nameWords).join(" or "));
  const who = each.length > 1 ? `someone who is both ${each.join(", and ")}` : each[0];
  return `${who ?? "a holder of a key in the signers file"}${mayBeAuthor ? "" : ", unless they opened this pull request, wrote a commit of it or pushed to it"}`;
}

/** A sentence on who may decide about these files. */
export function whoMayDecide({ rules }: Policy, paths: readonly string[]): string {
  const byWords = new Map(paths.toReversed().map((path) => [whoIsIn(rules.of(path).deciders), path]));
  const each = [...byWords].reverse().slice(0, 5);
  const parts = each.map(([who, path]) =>
    each.length > 1 ? `for files such as ${code(shorten(path, 200))}, ${who}` : who,
  );
  return parts.length > 0 ? `Who may decide: ${parts.join("; ")}.` : "";
}

function idsOf(findings: readonly JudgedFinding[]): string {
  return [...new Set(findings.map(({ id }) => id))]
    .slice(0, 20)
    .map((id) => code(shorten(id, 100)))
    .join(", ");
}

const USAGE =
  "The commands are `/review`, `/review dismiss ID REASON`, `/review accept ID REASON` and `/review approve REASON`. In a finding's thread, leave the id out.";

const NOT_UNDERSTOOD: Record<(Request & { do: "nothing" })["why"], string> = {
  unknown: `That is no command. ${USAGE}`,
  not_first: "A command must be at the start of its comment. Post it as a new one.",
  several: "A comment can hold one command. Post each as a comment of its own.",
  no_id: `That names no finding. ${USAGE}`,
  no_reason: `A decision needs a reason, which is kept with it. ${USAGE}`,
  edited: "That comment was edited, and others can edit it too. Post the command as a new comment.",
};

const NOTHING = "Nothing was recorded.";

export const REPLIES = {
  notUnderstood: (why: keyof typeof NOT_UNDERSTOOD): string => `${NOTHING} ${NOT_UNDERSTOOD[why]}`,
  pushedSince:
    "That was not acted on, since the pull request changed after it was written. Look at what is new, and post it again.",
  reviewedSince: `${NOTHING} A review came in after that was written. Look at its findings, and then post it again.`,
  mayNotAsk: "Only someone with write access can ask for this review.",
  asked: ({ head }: PullRequest): string =>
    `${code(shortHash(head))} is reviewed now, unless it has had its review.`,
  mayNotDecide: ({ login }: Remark, policy: Policy, paths: readonly string[]): string =>
    `${NOTHING} ${code(login)} may not decide this. ${whoMayDecide(policy, paths)} If there is nobody else, see the setting \`self_decide\`.`,
  noSuchFinding(id: string, findings: readonly JudgedFinding[]): string {
    const open = idsOf(findings.filter(({ state }) => state === "open"));
    return `${NOTHING} No finding has the id ${code(shorten(id, 100))}. ${open ? `These are open: ${open}.` : "None is open."}`;
  },
  closedAlready: (finding: JudgedFinding): string =>
    `${NOTHING} ${idsOf([finding])} is closed already: ${inline(stateWords(finding))}`,
  refused: ({ message, problems }: ReviewReportError): string =>
    `${NOTHING} ${inline(shorten(problems.length > 0 ? describeProblems(problems) : message, 500))}`,
  decided: ({ login }: Remark, verb: "dismiss" | "accept", finding: JudgedFinding): string =>
    `Recorded: ${code(login)} ${verb}ed ${idsOf([finding])}, which says: ${inline(shorten(finding.impact, 300))}`,
  approved: ({ login }: Remark, { head }: PullRequest, over: readonly JudgedFinding[]): string =>
    `Recorded: ${code(login)} approved ${code(shortHash(head))}.${over.length > 0 ? ` That accepts what blocked it: ${idsOf(over)}.` : ""}`,
  withdrawn: ({ login }: Remark): string => `Recorded: ${code(login)} took their approval back.`,
};
