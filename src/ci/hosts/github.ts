import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { HOST_ROLES, type HostRole } from "../../records/decisions/schema.js";
import { invalidValue } from "../../util/errors.js";
import { requireSchema } from "../../util/schema-check.js";
import { jsonIn } from "../../util/text.js";
import { gitAccess, SET_UP, takeSecret, variable } from "../environment.js";
import type { Host, PullRequest, Pushes } from "../host.js";
import { GATE_STATUS } from "../names.js";
import { type GithubApi, githubApi } from "./github-api.js";
import { githubEvent, payloadForm } from "./github-event.js";
import { listOfPull, remarksOnGithub } from "./github-remarks.js";
import { unless } from "./http.js";

const ANY = z.unknown();
const user = z.object({ login: z.string() }).nullable();
const branch = z.object({ ref: z.string() });
const repository = z.object({ id: z.number(), pushed_at: z.string().nullable() });

const pullForm = z.object({
  state: z.string(),
  created_at: z.string(),
  draft: z.boolean().optional(),
  title: z.string(),
  body: z.string().nullable(),
  user,
  head: branch.extend({ sha: z.string(), repo: repository.nullable() }),
  base: branch.extend({ repo: repository }),
  stack: z.object({ base: branch }).nullish(),
});

const activityForm = z.object({
  after: z.string(),
  timestamp: z.string(),
  activity_type: z.string(),
  actor: user,
});

function readPull(api: GithubApi, number: number): Promise<z.infer<typeof pullForm>> {
  return api.call("GET /pulls/{pull_number}", pullForm, { pull_number: number });
}

async function pullRequest(api: GithubApi, number: number): Promise<PullRequest> {
  const { state, draft = false, title, body, user: opener, head, base, stack } = await readPull(api, number);
  return {
    number,
    isOpen: state === "open",
    isDraft: draft,
    isFork: head.repo?.id !== base.repo.id,
    opener: opener?.login ?? "ghost",
    text: `${title}\n\n${body ?? ""}`,
    head: head.sha,
    branch: head.ref,
    base: base.ref,
    target: stack?.base.ref ?? base.ref,
  };
}

/** What has happened to a branch, the newest first. An earlier branch of that name, from before `openedAt`, is left out. */
async function activityOn(
  api: GithubApi,
  name: string,
  openedAt: string,
): Promise<z.infer<typeof activityForm>[]> {
  const all = await api.list("GET /activity", activityForm, { ref: `refs/heads/${name}` });
  const made = all.findIndex((one) => one.activity_type === "branch_creation" && one.timestamp <= openedAt);
  return made < 0 ? all : all.slice(0, made + 1);
}

/** A commit's dates are its author's word, and an approval's commit moves with a rebase. So the times are GitHub's own. */
async function pushesTo(api: GithubApi, pull: PullRequest, defaultBranch: string): Promise<Pushes> {
  const { head, created_at: openedAt } = await readPull(api, pull.number);
  const pushes = pull.isFork ? [] : await activityOn(api, pull.branch, openedAt);
  // For a fork, and while the list lags behind, the last push to any of its branches stands in.
  const pushedAt = pushes[0]?.after === pull.head ? pushes[0].timestamp : head.repo?.pushed_at;
  const ofBase = pull.base === defaultBranch ? [] : await activityOn(api, pull.base, openedAt);
  const rewound = ofBase.find(({ activity_type }) => /^(?:force_push|branch_creation)$/.test(activity_type));
  const retargeted = await listOfPull(
    api,
    pull.number,
    ["timelineItems(itemTypes: [BASE_REF_CHANGED_EVENT],", "... on BaseRefChangedEvent { createdAt }"],
    z.object({ createdAt: z.string() }),
  );
  const commits = await api.list(
    "GET /pulls/{pull_number}/commits",
    z.object({ author: z.object({ login: z.string().optional() }).nullable() }),
    { pull_number: pull.number },
  );
  const times = [pushedAt, rewound?.timestamp, retargeted.at(-1)?.createdAt].flatMap((time) => time ?? []);
  const people = [...commits.map(({ author }) => author), ...pushes.map(({ actor }) => actor)];
  return {
    lastAt: pushedAt && head.sha === pull.head ? Math.max(...times.map(Date.parse)) : Infinity,
    authors: [...new Set([pull.opener, ...people.flatMap((one) => one?.login ?? [])])],
  };
}

/** A role of the team's own counts as the one that it is built on. */
async function roleOf(api: GithubApi, username: string): Promise<HostRole | null> {
  const form = z.object({ permission: z.string(), role_name: z.string() });
  const found = await unless([404], api.call("GET /collaborators/{username}/permission", form, { username }));
  const known = (name: string | undefined): HostRole | undefined => HOST_ROLES.find((role) => role === name);
  return known(found?.role_name) ?? known(found?.permission) ?? null;
}

/** GitHub asks for a second between writes, when there are many. */
const WRITES_AT_ONCE = 10;

export async function github(): Promise<Host> {
  const [name, file] = [variable("GITHUB_EVENT_NAME"), variable("GITHUB_EVENT_PATH")];
  const payload = requireSchema(payloadForm, jsonIn(readFileSync(file, "utf8")), file, SET_UP);
  const event = githubEvent(name, payload);
  if (!event)
    throw invalidValue("GITHUB_EVENT_NAME", `is ${name}, which can run a branch's own workflow`, SET_UP);
  const [server, project] = [variable("GITHUB_SERVER_URL"), variable("GITHUB_REPOSITORY")];
  const token = takeSecret("GITHUB_TOKEN");
  const api = await githubApi(variable("GITHUB_API_URL"), token, project);
  const defaultBranch = payload.repository.default_branch;
  let writes = 0;
  const write = async (route: string, parameters: Record<string, unknown>): Promise<true> => {
    if (++writes > WRITES_AT_ONCE) await sleep(1000);
    await api.call(route, ANY, parameters);
    return true;
  };

  return {
    event,
    defaultBranch,
    gitAccess: gitAccess(server, "x-access-token", token),
    actsOnComments: true,
    filesUrl: `${server}/${project}/blob`,
    pullRequest: (number) => pullRequest(api, number),
    pushesTo: (pull) => pushesTo(api, pull, defaultBranch),
    remarksOn: ({ number }) => remarksOnGithub(api, number),
    roleOf: ({ login }) => roleOf(api, login),
    async comment({ number }, body, thread) {
      const reply = { pull_number: number, comment_id: thread?.remarks[0]?.id, body };
      if (thread) await write("POST /pulls/{pull_number}/comments/{comment_id}/replies", reply);
      else await write("POST /issues/{issue_number}/comments", { issue_number: number, body });
    },
    async edit(_pull, { id }, body) {
      await write("PATCH /issues/comments/{comment_id}", { comment_id: id, body });
    },
    async startThread({ number, head }, { path, lines }, body) {
      const start = lines && lines.first < lines.last && { start_line: lines.first, start_side: "RIGHT" };
      const where = lines ? { line: lines.last, side: "RIGHT", ...start } : { subject_type: "file" };
      const comment = { pull_number: number, commit_id: head, path, body, ...where };
      return (await unless([422], write("POST /pulls/{pull_number}/comments", comment))) !== null;
    },
    suggestionTag: () => "suggestion",
    async setResolved(_pull, { id }, isResolved) {
      const change = `${isResolved ? "" : "un"}resolveReviewThread(input: { threadId: $id })`;
      await api.query(`mutation($id: ID!) { ${change} { thread { id } } }`, ANY, { id });
    },
    async setStatus(sha, target, status) {
      // GitHub keeps a status by its name and commit, but the verdict depends on the target too.
      const context = target === defaultBranch ? GATE_STATUS : `${GATE_STATUS} (refs/heads/${target})`;
      const target_url = `${server}/${project}/actions/runs/${variable("GITHUB_RUN_ID")}`;
      await write("POST /statuses/{sha}", { sha, context, target_url, ...status });
    },
    passOn: (ticket) => appendFileSync(variable("GITHUB_OUTPUT"), `ticket=${ticket}\n`),
  };
}
