// What a pull request is waiting for, and the status that says so.

import { isPassing } from "../gate/rules/file-status.js";
import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import { count } from "../util/text.js";
import type { Due } from "./due.js";
import type { PullRequest, Status } from "./host.js";
import type { Standing } from "./standing.js";

export type Stage =
  | Exclude<Due, { is: "none" }>
  | { is: "passed" | "draft" | "unasked" | "blocked" | "unapproved" | "uncovered" | "invalid" | "damaged" }
  | { is: "unanswered" | "failed"; why: string };

/** `failure` says why the review of this head, which this run was to make, is not there. */
export function stageOf(
  pull: PullRequest,
  { checked, findings }: Pick<Standing, "checked" | "findings">,
  due: Due,
  { isAsked, failure }: { isAsked: boolean; failure?: string },
): Stage {
  if (checked.problems.some(({ code }) => code === "policy_invalid")) return { is: "invalid" };
  if (due.is === "review" && failure === undefined) {
    if (isAsked || !(pull.isDraft || pull.isFork)) return due;
    return { is: pull.isDraft ? "draft" : "unasked" };
  }
  if (checked.ok) return { is: "passed" };
  if (due.is === "review") return { is: "unanswered", why: failure ?? "" };
  if (due.is !== "none") return due;
  if (findings.some(isOpenBlocker)) return { is: "blocked" };
  const lacksMore = checked.files.some(({ status }) => !isPassing(status, false) && status !== "unapproved");
  if (checked.problems.length > 0) return { is: "damaged" };
  return { is: lacksMore ? "uncovered" : "unapproved" };
}

const STATUSES: Record<Stage["is"], [Status["state"], string]> = {
  passed: ["success", "Passed"],
  review: ["pending", "A review is on its way"],
  draft: ["pending", "A draft is reviewed once it is ready"],
  unasked: ["pending", "Waiting for someone with write access to comment /review"],
  unapproved: ["pending", "Waiting for approval"],
  blocked: ["failure", "Blocked"],
  exhausted: ["failure", "Blocked three times, so a person decides"],
  overlap: ["failure", "It has commits that were blocked in another pull request"],
  steered: ["failure", "Its base changes the rules of the review"],
  uncovered: ["failure", "Some of it has not been reviewed"],
  invalid: ["failure", "It breaks the review's own settings"],
  damaged: ["failure", "Its reports in the ledger have a problem"],
  unanswered: ["error", "The AI reviewer gave no answer. Comment /review to try again"],
  failed: ["error", "It could not be checked. Comment /review to try again"],
};

export function statusOf({ is }: Stage, blockers: number): Status {
  const [state, words] = STATUSES[is];
  return { state, description: is === "blocked" ? `${words} by ${count(blockers, "finding")}` : words };
}
