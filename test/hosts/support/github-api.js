// The stand-in's REST and GraphQL APIs. Each route names the permission that GitHub wants for it.
import { randomBytes } from "node:crypto";
import { graphql } from "graphql";
import { graphqlSchema, operation } from "./description.js";
import { PAGE, Refusal } from "./forge.js";

export const BOT = "github-actions[bot]";

const notFound = () => {
  throw new Refusal(404, "Not Found");
};
const invalid = (message) => {
  throw new Refusal(422, message);
};

function pullReply(hub, pull) {
  const pushed_at = hub.pushes.find((push) => push.pull === pull || (!pull.isFork && !push.pull.isFork)).at;
  return {
    number: pull.number,
    created_at: hub.pushes.findLast((push) => push.pull === pull).at,
    state: pull.isOpen ? "open" : "closed",
    draft: pull.isDraft ?? false,
    title: pull.title,
    body: pull.body || null,
    user: { login: pull.login },
    head: { ref: pull.branch, sha: pull.head, repo: { id: pull.isFork ? 2 : 1, pushed_at } },
    base: { ref: pull.base, repo: { id: 1, pushed_at } },
    stack: pull.stack && { base: { ref: pull.stack, sha: hub.origin.head(pull.stack) } },
  };
}

function addComment(hub, pull, body, more) {
  if (body.length > 65_536) invalid("Body is too long");
  return { id: hub.addRemark(pull, BOT, body, more).id, body };
}

function startThread(
  hub,
  pull,
  { body, path, line: last, start_line: first = last, commit_id, subject_type },
) {
  if (commit_id !== pull.head) invalid("commit_id is not part of the pull request");
  if ((subject_type === "file") !== (last === undefined)) invalid("line is missing");
  if (!hub.diffShows(pull, path, first, last, 3))
    invalid("pull_request_review_thread.line must be part of the diff");
  return addComment(hub, pull, body, { isThread: true, path, first, last, isResolved: false });
}

function environment({ settings }, name) {
  return settings.environments[name] ?? notFound();
}

/** Each is `[route, permission, handler]`. A handler gets the stand-in, the path's values, the body and the query. */
const ROUTES = [
  ["GET ", "metadata", () => ({ default_branch: "master" })],
  [
    "GET /pulls/{pull_number}",
    "pull-requests",
    (hub, [number]) => pullReply(hub, hub.pulls[number - 1] ?? notFound()),
  ],
  [
    "GET /pulls/{pull_number}/commits",
    "pull-requests",
    (hub, [number]) => {
      const { base, head } = hub.pulls[number - 1];
      const logins = hub.origin.git("log", "--format=%al", `${base}..${head}`).split("\n");
      return logins.map((login) => ({ author: login in hub.roles ? { login } : null }));
    },
  ],
  [
    "GET /activity",
    "contents",
    (hub, _values, _body, query) =>
      hub.pushes
        .filter(({ pull }) => !pull.isFork && `refs/heads/${pull.branch}` === query.get("ref"))
        .map(({ login, after, at, isFirst, isForced }) => ({
          after,
          timestamp: at,
          actor: { login },
          activity_type: isFirst ? "branch_creation" : isForced ? "force_push" : "push",
        })),
  ],
  [
    "GET /collaborators/{username}/permission",
    "metadata",
    (hub, [login]) => {
      const role = hub.roles[login] ?? "read";
      return { permission: role, role_name: role };
    },
  ],
  [
    "POST /issues/{issue_number}/comments",
    "pull-requests",
    (hub, [number], { body }) => addComment(hub, hub.pulls[number - 1], body),
  ],
  [
    "PATCH /issues/comments/{comment_id}",
    "pull-requests",
    (hub, [id], { body }) => {
      hub.editRemark(hub.remarks.find((one) => one.id === Number(id)) ?? notFound(), body);
      return { body };
    },
  ],
  [
    "POST /pulls/{pull_number}/comments",
    "pull-requests",
    (hub, [number], body) => startThread(hub, hub.pulls[number - 1], body),
  ],
  [
    "POST /pulls/{pull_number}/comments/{comment_id}/replies",
    "pull-requests",
    (hub, [number, id], { body }) =>
      addComment(hub, hub.pulls[number - 1], body, {
        root: hub.remarks.find((one) => one.isThread && one.id === Number(id)) ?? notFound(),
      }),
  ],
  [
    "POST /statuses/{sha}",
    "statuses",
    (hub, [sha], status) => {
      if (status.description.length > 140) invalid("description is too long");
      hub.statuses.push({ sha, ...status });
      return status;
    },
  ],

  [
    "PUT /environments/{environment_name}",
    "administration",
    ({ settings }, [name], body) => {
      settings.environments[name] = { policies: [], secrets: {}, ...settings.environments[name], ...body };
      return body;
    },
  ],
  [
    "GET /environments/{environment_name}",
    "administration",
    (hub, [name]) => ({ deployment_branch_policy: environment(hub, name).deployment_branch_policy }),
  ],
  [
    "POST /environments/{environment_name}/deployment-branch-policies",
    "administration",
    (hub, [name], body) => {
      environment(hub, name).policies.push(body);
      return body;
    },
  ],
  [
    "GET /environments/{environment_name}/deployment-branch-policies",
    "administration",
    (hub, [name]) => {
      const { policies } = environment(hub, name);
      return { total_count: policies.length, branch_policies: policies };
    },
  ],
  [
    "GET /environments/{environment_name}/secrets/public-key",
    "administration",
    () => ({ key_id: "1", key: randomBytes(32).toString("base64") }),
  ],
  [
    "PUT /environments/{environment_name}/secrets/{secret_name}",
    "administration",
    (hub, [name, secret], body) => {
      environment(hub, name).secrets[secret] = body.encrypted_value;
      return {};
    },
  ],
  [
    "GET /environments/{environment_name}/secrets/{secret_name}",
    "administration",
    (hub, [name, secret]) => (environment(hub, name).secrets[secret] ? { name: secret } : notFound()),
  ],
  [
    "GET /actions/secrets/{secret_name}",
    "administration",
    ({ settings }, [name]) => (settings.secrets[name] ? { name } : notFound()),
  ],
  [
    "DELETE /actions/secrets/{secret_name}",
    "administration",
    ({ settings }, [name]) => delete settings.secrets[name],
  ],
  [
    "GET /actions/workflows/{workflow_id}",
    "administration",
    (hub, [name]) => (hub.workflowsAt("master").has(name) ? { state: "active" } : notFound()),
  ],
  [
    "POST /rulesets",
    "administration",
    ({ settings }, _values, body) => {
      settings.rulesets.push(body);
      return { name: body.name };
    },
  ],
  [
    "GET /rules/branches/{branch}",
    "metadata",
    ({ settings }, [branch]) =>
      settings.rulesets
        .filter(({ conditions }) => conditions.ref_name.include.includes(`refs/heads/${branch}`))
        .flatMap(({ rules }) => rules),
  ],
];

function requireRight(rights, permission, isWrite) {
  const has = permission === "metadata" ? "read" : rights[permission];
  if (!has || (isWrite && has !== "write")) throw new Refusal(403, "Resource not accessible by integration");
}

function connection(items, { after }) {
  const [start, end] = [Number(after ?? 0), Number(after ?? 0) + PAGE];
  return {
    nodes: items.slice(start, end),
    pageInfo: { hasNextPage: end < items.length, endCursor: `${end}` },
  };
}

function graphqlRoot(hub, rights) {
  const comment = ({ id, login, body, at, editedAt = null, state, commit }) => ({
    fullDatabaseId: `${id}`,
    url: `https://github.invalid/team/app/pull#${id}`,
    body,
    createdAt: at,
    submittedAt: at,
    lastEditedAt: editedAt,
    viewerDidAuthor: login === BOT,
    author: { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") },
    state,
    commit: { oid: commit },
  });
  const thread = (root) => ({
    __typename: "PullRequestReviewThread",
    id: `thread-${root.id}`,
    isResolved: root.isResolved,
    comments: (page) =>
      connection(hub.remarks.filter((one) => one === root || one.root === root).map(comment), page),
  });
  const rootOf = (id) => hub.remarks.find((one) => `thread-${one.id}` === id);
  const resolving =
    (isResolved) =>
    ({ input }) => {
      for (const permission of ["pull-requests", "contents"]) requireRight(rights, permission, true);
      return { thread: thread(Object.assign(rootOf(input.threadId), { isResolved })) };
    };
  const pullRequest = ({ number }) => {
    requireRight(rights, "pull-requests");
    const pull = hub.pulls[number - 1];
    const list = (isWanted, form) => (page) =>
      connection(hub.remarks.filter((one) => one.pull === pull && isWanted(one)).map(form), page);
    return {
      comments: list(({ isThread, root, state }) => !isThread && !root && !state, comment),
      reviews: list(({ state }) => state, comment),
      reviewThreads: list(({ isThread }) => isThread, thread),
      timelineItems: (page) =>
        connection(
          pull.retargets.map((createdAt) => ({ __typename: "BaseRefChangedEvent", createdAt })),
          page,
        ),
    };
  };
  return {
    repository: () => ({ pullRequest }),
    node: ({ id }) => thread(rootOf(id)),
    resolveReviewThread: resolving(true),
    unresolveReviewThread: resolving(false),
  };
}

/** Gives the status, the body and any headers. */
export async function answerGithub(hub, method, url, body, rights) {
  if (url.pathname === "/graphql") {
    const rootValue = graphqlRoot(hub, rights);
    const reply = await graphql({
      schema: graphqlSchema,
      source: body.query,
      variableValues: body.variables,
      rootValue,
    });
    hub.violations.push(
      ...(reply.errors ?? []).filter(({ originalError }) => !(originalError instanceof Refusal)),
    );
    return [200, reply];
  }
  for (const [route, permission, handler] of ROUTES) {
    const pattern = new RegExp(`^${route.replace(" ", " /repos/team/app").replace(/\{\w+\}/g, "([^/]+)")}$`);
    const [match, ...values] = pattern.exec(`${method} ${url.pathname}`) ?? [];
    if (!match) continue;
    const replyWith = operation(route.replace(" ", " /repos/{owner}/{repo}"), url.searchParams, body);
    requireRight(rights, permission, method !== "GET");
    const given = handler(hub, values.map(decodeURIComponent), body, url.searchParams);
    if (!Array.isArray(given)) return replyWith(given);
    const cursor = route.endsWith("/activity") ? "after" : "page";
    const page = Number(url.searchParams.get(cursor) ?? 1);
    url.searchParams.set(cursor, page + 1);
    const link = given.length > page * PAGE ? { link: `<${url}>; rel="next"` } : {};
    return [...replyWith(given.slice((page - 1) * PAGE, page * PAGE), route.includes("/rules/")), link];
  }
  throw new Error(`The stand-in has no ${method} ${url.pathname}.`);
}
