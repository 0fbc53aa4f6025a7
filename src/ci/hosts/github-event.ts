import * as z from "zod";
import type { HostEvent } from "../host.js";

export const payloadForm = z.object({
  repository: z.object({ default_branch: z.string() }),
  before: z.string().optional(),
  after: z.string().optional(),
  issue: z.object({ number: z.int(), pull_request: z.object({}).optional() }).optional(),
  workflow_run: z
    .object({
      event: z.string(),
      display_title: z.string(),
      head_sha: z.string(),
      head_branch: z.string().nullable(),
    })
    .optional(),
});

const NONE = { kind: "none" } as const;

/** Null for an event that can run a branch's own workflow. No secret may be used then. */
export function githubEvent(name: string, payload: z.infer<typeof payloadForm>): HostEvent | null {
  const { issue, workflow_run: run, before, after } = payload;
  if (name === "push" && before && after) return { kind: "push", before, commit: after };
  if (name === "issue_comment")
    return issue?.pull_request ? { kind: "pull_request", number: issue.number } : NONE;
  if (name !== "workflow_run" || !run) return null;
  if (run.event === "merge_group") {
    const [, target] = /^gh-readonly-queue\/(.+)\/[^/]+$/.exec(run.head_branch ?? "") ?? [];
    return target ? { kind: "queue", target, commit: run.head_sha } : NONE;
  }
  // A fork's run names no pull request, so its title does. That is also the name under which runs take turns,
  // so no other spelling may lead to the same pull request.
  const [, number] = /^Pull request ([1-9]\d{0,8})$/.exec(run.display_title) ?? [];
  return number ? { kind: "pull_request", number: Number(number) } : NONE;
}
