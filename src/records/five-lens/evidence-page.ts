import { code, inline, paragraph, table } from "../../util/markdown.js";
import { foldersAbove } from "../../util/paths.js";
import { count, shorten, shortHash, words } from "../../util/text.js";
import type {
  IdleRole,
  NotShown,
  ReviewEvidence,
  RoleAccount,
  SettledCandidate,
  SkillClaim,
} from "../evidence.js";
import { LENS_TITLES } from "../findings.js";

const MOST_ROWS = 200;

function cell(text: string): string {
  return inline(shorten(text.replace(/\s+/g, " "), 300));
}

function section(title: string, lead: string, header: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const rest = rows.length > MOST_ROWS ? ` The first ${MOST_ROWS} are below; the JSON has them all.` : "";
  return [`## ${title}\n\n${lead}${rest}\n\n${table(header, rows.slice(0, MOST_ROWS))}`];
}

type ShowPlace = (location: string) => string;

const NOT_SHOWN: Record<NotShown["reason"], string> = {
  size: "too large",
  binary: "binary",
  lfs: "kept in Git LFS",
  submodule: "a submodule",
};

const ROLES: Record<string, string> = {
  ...LENS_TITLES,
  all_lenses: "All five questions",
  advisory: "Bugs",
  verifier: "Verifier",
};

/** A role or a tool, by its name for people. */
function who(name: string): string {
  return cell(Object.hasOwn(ROLES, name) ? (ROLES[name] as string) : name);
}

function candidateRow(
  { source, location, title, disposition }: SettledCandidate,
  place: ShowPlace,
): string[] {
  const { finding, reason = "", preexisting } = disposition;
  const outcome = finding
    ? `Accepted as ${code(finding)}${preexisting ? "; it was there before" : ""}`
    : `Rejected: ${cell(reason)}`;
  return [who(source), location ? place(location) : "", cell(title), outcome];
}

function claimRow({ task, skill, status, result, finding }: SkillClaim): string[] {
  const outcome = finding ? `${words(result)}: ${code(finding)}` : "left to the reviewer";
  return [cell(task), cell(skill), cell(words(status ?? "no row")), outcome];
}

const tokens = (amount: number | undefined): string => amount?.toLocaleString("en-US") ?? "";
export const dollars = (amount: number | undefined): string =>
  amount === undefined ? "" : `${amount.toFixed(amount < 0.1 ? 4 : 2)} USD`;

function answerRow({ role, part, agent, model, seconds, attempts, ...used }: RoleAccount): string[] {
  const time = `${seconds} s${attempts > 1 ? ", asked twice" : ""}`;
  return [
    who(role) + (part ? `, part ${part}` : ""),
    cell(agent),
    cell(model ?? ""),
    time,
    tokens(used.input_tokens),
    tokens(used.output_tokens),
    dollars(used.cost_usd),
  ];
}

/** Who answered and what that took, in words. A sum says so when some answer is not in it. */
export function describeEffort(answers: readonly RoleAccount[]): { reviewer: string; effort: string } {
  const sum = (
    key: "input_tokens" | "output_tokens" | "cost_usd",
    show: (amount: number) => string,
  ): string[] => {
    const known = answers.flatMap((answer) => answer[key] ?? []);
    const part = known.length < answers.length ? ` (for ${known.length} of them)` : "";
    return known.length > 0 ? [show(known.reduce((all, amount) => all + amount)) + part] : [];
  };
  const agents = answers.map(({ agent, model }) => (model ? `${agent}:${model}` : agent));
  const effort = [
    count(answers.length, "call"),
    ...sum("input_tokens", (amount) => `${tokens(amount)} tokens in`),
    ...sum("output_tokens", (amount) => `${tokens(amount)} out`),
    ...sum("cost_usd", dollars),
  ];
  return { reviewer: [...new Set(agents)].join(", "), effort: effort.join(", ") };
}

export const WHY_NOT_CALLED: Record<IdleRole, string> = {
  skill_adherence: "Skill adherence needs no call: there is no skill or claim to check.",
  verifier: "The verifier needs no call: nothing was raised, and no finding is open.",
};

/** How the work was shared out, where that was not one call for each role on the whole change. */
export function describeCalls({
  answered_by: answers = [],
  read_since,
  not_called = [],
}: ReviewEvidence): string[] {
  const parts = Math.max(0, ...answers.map(({ part = 0 }) => part));
  return [
    read_since &&
      `The agents read only what is new since report ${shortHash(read_since)}, with the whole change at hand.`,
    answers.some(({ role }) => role === "all_lenses") && "One call covered all five questions.",
    parts > 1 && `The change was read in ${parts} parts.`,
    ...not_called.map((role) => WHY_NOT_CALLED[role]),
  ].filter((sentence) => typeof sentence === "string");
}

/** The page's sections on candidates, skill claims, and how a run went. */
export function evidenceSections(evidence: ReviewEvidence, place: ShowPlace = code): string[] {
  const {
    candidates = [],
    skill_claims: claims = [],
    answered_by: answers = [],
    not_shown: hidden = [],
    left_out: leftOut = [],
    remarks = [],
  } = evidence;
  const accepted = candidates.filter(({ disposition }) => disposition.outcome === "accepted").length;
  const faulty = claims.filter(({ finding }) => finding).length;
  const tally = `${accepted} accepted, ${candidates.length - accepted} rejected.`;
  const checked = `review-report found fault with ${faulty} of ${claims.length}, and left the rest to the reviewer.`;
  const uncovered = new Set(leftOut.map(({ path }) => path));
  const isLeftOut = (path: string): boolean =>
    [path, ...foldersAbove([path])].some((one) => uncovered.has(one));
  const [raised, claimed] = [candidates.map((one) => candidateRow(one, place)), claims.map(claimRow)];
  return [
    ...(evidence.about
      ? [`## What the reviewers were told about the change\n\n${paragraph(shorten(evidence.about, 2000))}`]
      : []),
    ...section("Possible findings that were checked", tally, ["From", "Where", "What", "Outcome"], raised),
    ...section(
      "Skills that the change claims to use",
      checked,
      ["Task", "Skill", "Status", "Check"],
      claimed,
    ),
    ...section(
      `${count(hidden.length, "file")} that the reviewers were not shown`,
      "The reviewers' patch did not show the change to these files.",
      ["File", "Why", "At the gate"],
      hidden.map(({ path, reason }) => [code(path), NOT_SHOWN[reason], isLeftOut(path) ? "fails" : "passes"]),
    ),
    ...section(
      "Said outside the answers",
      "The JSON has each in full.",
      ["Remark"],
      remarks.map((remark) => [cell(remark)]),
    ),
    ...section(
      "Who answered",
      [`${describeEffort(answers).effort}.`, ...describeCalls(evidence)].join(" "),
      ["Role", "Agent", "Model", "Time", "Tokens in", "Tokens out", "Cost"],
      answers.map(answerRow),
    ),
  ];
}
