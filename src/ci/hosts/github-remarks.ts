// A pull request's conversation. Only GitHub's GraphQL API has its threads, and tells whether a comment was edited.

import * as z from "zod";
import type { Remark, Thread } from "../host.js";
import type { GithubApi } from "./github-api.js";

const COMMENT = "fullDatabaseId url body createdAt lastEditedAt viewerDidAuthor author { login __typename }";
const PAGE = "pageInfo { hasNextPage endCursor }";

const commentForm = z.object({
  fullDatabaseId: z.coerce.string(),
  url: z.string(),
  body: z.string(),
  createdAt: z.string(),
  lastEditedAt: z.string().nullable(),
  viewerDidAuthor: z.boolean(),
  author: z.object({ login: z.string(), __typename: z.string() }).nullable(),
});

const reviewForm = commentForm.extend({
  state: z.string(),
  submittedAt: z.string().nullable(),
  commit: z.object({ oid: z.string() }).nullable(),
});

interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

function pageOf<T>(node: z.ZodType<T>): z.ZodType<Page<T>> {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
  return z.object({ nodes: z.array(node), pageInfo });
}

async function everyNode<T>(first: Page<T>, next: (after: string | null) => Promise<Page<T>>): Promise<T[]> {
  const nodes = [...first.nodes];
  for (let page = first; page.pageInfo.hasNextPage; nodes.push(...page.nodes))
    page = await next(page.pageInfo.endCursor);
  return nodes;
}

/** All of one of a pull request's lists. `list` is its field, with any arguments of its own and no closing bracket. */
export async function listOfPull<T>(
  api: GithubApi,
  number: number,
  [list, fields]: [list: string, fields: string],
  node: z.ZodType<T>,
): Promise<T[]> {
  const text = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
    repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
      page: ${list} first: 100, after: $after) { ${PAGE} nodes { ${fields} } } } } }`;
  const form = z.object({ repository: z.object({ pullRequest: z.object({ page: pageOf(node) }) }) });
  const page = async (after: string | null): Promise<Page<T>> =>
    (await api.query(text, form, { number, after })).repository.pullRequest.page;
  return everyNode(await page(null), page);
}

function remarkOf(comment: z.infer<typeof commentForm>): Remark {
  return {
    id: comment.fullDatabaseId,
    url: comment.url,
    login: comment.author?.login ?? "ghost",
    isBot: comment.author?.__typename !== "User",
    isOurs: comment.viewerDidAuthor,
    body: comment.body,
    at: Date.parse(comment.createdAt),
    isEdited: comment.lastEditedAt !== null,
  };
}

const BUTTONS: Record<string, Remark["button"]> = {
  APPROVED: "approve",
  CHANGES_REQUESTED: "request_changes",
};

async function remarksInThreads(api: GithubApi, number: number): Promise<Remark[]> {
  const comments = `${PAGE} nodes { ${COMMENT} }`;
  const more = `query($id: ID!, $after: String) { node(id: $id) {
    ... on PullRequestReviewThread { comments(first: 100, after: $after) { ${comments} } } } }`;
  const withComments = z.object({ comments: pageOf(commentForm) });
  const threads = await listOfPull(
    api,
    number,
    ["reviewThreads(", `id isResolved comments(first: 20) { ${comments} }`],
    withComments.extend({ id: z.string(), isResolved: z.boolean() }),
  );
  const remarks: Remark[] = [];
  for (const { id, isResolved, comments: first } of threads) {
    const all = await everyNode(first, async (after) => {
      return (await api.query(more, z.object({ node: withComments }), { id, after })).node.comments;
    });
    const thread: Thread = { id, isResolved, remarks: [] };
    thread.remarks = all.map((comment) => ({ ...remarkOf(comment), thread }));
    remarks.push(...thread.remarks);
  }
  return remarks;
}

export async function remarksOnGithub(api: GithubApi, number: number): Promise<Remark[]> {
  const comments = await listOfPull(api, number, ["comments(", COMMENT], commentForm);
  const reviews = await listOfPull(
    api,
    number,
    ["reviews(", `${COMMENT} state submittedAt commit { oid }`],
    reviewForm,
  );
  const pressed = reviews.flatMap(({ state, submittedAt, commit, ...review }) =>
    submittedAt === null
      ? []
      : {
          ...remarkOf(review),
          at: Date.parse(submittedAt),
          button: BUTTONS[state],
          commit: commit?.oid ?? null,
        },
  );
  const all = [...comments.map(remarkOf), ...pressed, ...(await remarksInThreads(api, number))];
  return all.sort((one, other) => one.at - other.at);
}
