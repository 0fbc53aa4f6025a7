// The one comment that says what blocks, why, and what happens next. It is for a reader who has never seen this tool.

import type { CheckedFile } from "../gate/checked.js";
import type { PlacedFinding } from "../gate/findings/place.js";
import { isPassing } from "../gate/rules/file-status.js";
import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import { shortRefName } from "../git/refs.js";
import { isEvidence } from "../ledger/lineage.js";
import { verifiedName } from "../ledger/trust.js";
import { ledgerBranchOf } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { MAX_REVIEWS } from "../util/limits.js";
import { code, inline, joinBlocks } from "../util/markdown.js";
import { compareUtf8 } from "../util/paths.js";
import { count, shorten, shortHash, withReason } from "../util/text.js";
import { locationNow, stateWords } from "../views/browse/finding-words.js";
import type { Host, PullRequest } from "./host.js";
import { whoIsIn, whoMayDecide } from "./replies.js";
import { type Stage, statusOf } from "./stage.js";
import { numberIn, type Standing } from "./standing.js";

/** With these, the comment stays well below GitHub's 65,536 characters. */
const MOST_ITEMS = 15;
const sentence = (text: string): string => inline(shorten(text.replace(/\s+/g, " "), 250));
const path = (text: string): string => code(shorten(text, 120));

const urlPath = (text: string): string => text.split("/").map(encodeURIComponent).join("/");

function section(title: string, items: readonly string[]): string | false {
  const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
  const lines = [...items.slice(0, MOST_ITEMS), ...more].map((item) => `- ${item}`);
  return items.length > 0 && `### ${title}\n\n${lines.join("\n")}`;
}

function findingItem(finding: PlacedFinding): string {
  const { severity, impact, action, id, state } = finding;
  const last = state === "open" ? `**To do:** ${sentence(action)}` : sentence(stateWords(finding));
  return `${path(locationNow(finding))} (${severity}, id ${code(shorten(id, 100))}): ${sentence(impact)}  \n  ${last}`;
}

function uncoveredItem(
  { path: file, status, approved_by = [], reason, rule }: CheckedFile,
  { policy }: Standing,
): string {
  if (status !== "unapproved") {
    const why = reason?.replace(rule ?? "", "").trim();
    return `${path(file)}: ${why ? sentence(why) : "No review has seen this version of it."}`;
  }
  const wants = policy.rules
    .of(file)
    .approvals.map((one) => `${count(one.count, "approval")} from ${whoIsIn(one)}`);
  const has = approved_by.length > 0 ? ` It has that of ${approved_by.map(code).join(", ")}.` : "";
  return `${path(file)} needs ${wants.join(", and ")}.${has}`;
}

function nextSteps(host: Host, pull: PullRequest, stage: Stage, standing: Standing | undefined): string[] {
  const { checked, findings = [] } = standing ?? {};
  const retry = host.actsOnComments ? "comment `/review`" : "run a new pipeline";
  const failing =
    checked?.files.filter(({ status }) => !isPassing(status, false)).map((file) => file.path) ?? [];
  const deciders = standing ? whoMayDecide(standing.policy, failing) : "";
  const approve = `A person can pass it as it is, with the Approve button or \`/review approve REASON\`. ${deciders}`;
  const decide = `If a finding is wrong, a person can reply \`/review dismiss REASON\` in its thread, or comment \`/review dismiss ID REASON\` here. If it is right but can wait, the word is \`accept\`. An approval accepts them all, but only for this version of the change. ${deciders}`;
  switch (stage.is) {
    case "passed":
      return [
        "Nothing in this review keeps it from being merged. If you push more, what is new is reviewed.",
      ];
    case "review":
      return [
        `An AI reviewer is reading it, and its findings will appear on their lines. If nothing comes, ${retry}.`,
      ];
    case "draft":
      return [
        "Mark it as ready to have it reviewed. Someone with write access can comment `/review` to have that done now.",
      ];
    case "unasked":
      return [
        "It comes from a fork, so someone with write access must comment `/review` to start the review, and again after each push. The author need do nothing.",
      ];
    case "unanswered":
    case "failed":
      return [
        `This says nothing about the change, and no review was used. The cause: ${inline(shorten(stage.why, 1000))}`,
        `To try again, ${retry}.`,
      ];
    case "invalid":
      return ["Mend the file that is named above, and push. No decision can pass it as it is."];
    case "damaged":
      return [`A maintainer can run ${mention("check")} on this branch, which says how to mend it.`];
    case "unapproved":
      return [
        "The review found nothing that blocks. Those who are named above press Approve, or comment `/review approve REASON`.",
      ];
    case "uncovered": {
      const isStacked = pull.base !== pull.target;
      return [
        ...(isStacked ? [`This includes the pull requests beneath it. Once those pass, ${retry}.`] : []),
        approve,
      ];
    }
    case "steered":
      return [
        `${path(pull.base)} changes ${stage.paths.slice(0, 5).map(path).join(", ")}, and no review has passed that. Once one has, ${retry}.`,
        approve,
      ];
    case "overlap": {
      const other = numberIn(stage.goal);
      return [
        `Fix what blocks ${other ? `pull request ${other}` : path(stage.goal)} there, and bring that fix in here.`,
        approve,
      ];
    }
    case "exhausted":
      return ["There is no fourth review, so a person now reads the change.", approve];
    case "blocked": {
      const left =
        MAX_REVIEWS - Math.max(...findings.filter(isOpenBlocker).map((one) => one.review_ordinal ?? 0));
      const fix = "Push a fix, or apply a suggestion in the browser.";
      const then =
        left > 0
          ? `It is then reviewed again${pull.isFork ? ", once someone with write access comments `/review`" : ""}. Each new version uses a review, and it has ${count(left, "review")} left.`
          : "There is no fourth review, so a person then reads the change, and approves it.";
      return [`${fix} ${then}`, decide];
    }
  }
}

function listsOf(stage: Stage, standing: Standing): (string | false)[] {
  const { checked, findings, entries } = standing;
  const open = findings.filter(({ state }) => state === "open");
  const showsFiles = stage.is === "uncovered" || stage.is === "unapproved";
  const uncovered = checked.files.filter(({ status }) => showsFiles && !isPassing(status, false));
  const approvals = entries.filter(isEvidence).flatMap((entry) => {
    const { record } = entry;
    if (record?.kind !== "approval") return [];
    const commit = shortHash(record.terms.request.head ?? "");
    return withReason(
      `${code(verifiedName(entry) ?? "")} approved ${code(commit)}`,
      sentence(record.result.rationale),
    );
  });
  const blockers =
    stage.is === "overlap"
      ? stage.blockers.map((one) => ({ ...one, place: null }))
      : open.filter(isOpenBlocker);
  return [
    section(stage.is === "exhausted" ? "What the last review found" : "What blocks", [
      ...(stage.is === "passed" ? [] : blockers.map(findingItem)),
      ...uncovered.map((file) => uncoveredItem(file, standing)),
      ...checked.problems.map((problem) => `${path(problem.path)} ${sentence(problem.message)}.`),
    ]),
    section("Worth mending, but does not block", open.filter(({ blocking }) => !blocking).map(findingItem)),
    section("Decisions", [...findings.filter(({ owner }) => owner !== null).map(findingItem), ...approvals]),
    section(
      "Mended",
      findings.filter(({ state, owner }) => state !== "open" && owner === null).map(findingItem),
    ),
  ];
}

function reportLinks({ filesUrl }: Host, { entries, policy }: Standing): string | false {
  const reports = entries.filter(isEvidence).filter(({ record }) => record?.kind === "review-report");
  const folder = `${filesUrl}/${urlPath(shortRefName(ledgerBranchOf(policy.settings)))}`;
  const inOrder = reports.toSorted((one, other) =>
    compareUtf8(one.record?.reviewedAt ?? "", other.record?.reviewedAt ?? ""),
  );
  const links = inOrder.map((report, at) => `[${at + 1}](<${folder}/${urlPath(report.path)}>)`);
  return links.length > 0 && `The reviews in full: ${links.slice(-MOST_ITEMS).join(", ")}.`;
}

/** There is no `standing` when the job failed before the gate had answered. */
export function summaryOf(host: Host, pull: PullRequest, stage: Stage, standing?: Standing): string {
  const { description } = statusOf(stage, standing?.findings.filter(isOpenBlocker).length ?? 0);
  const [blocks, ...others] = standing && stage.is !== "review" ? listsOf(stage, standing) : [];
  const waitsForPerson = !["passed", "review", "unanswered", "failed", "invalid"].includes(stage.is);
  return joinBlocks([
    `## Review: ${description.replace(/\. .*/, "")}`,
    `This is about ${code(shortHash(pull.head))}, going into ${path(pull.target)}.`,
    blocks,
    "### What happens next",
    ...nextSteps(host, pull, stage, standing),
    waitsForPerson &&
      !host.actsOnComments &&
      "No comment or approval starts a job here, so run a new pipeline after one.",
    ...others,
    standing && reportLinks(host, standing),
  ]);
}
