import { writeFileSync } from "node:fs";
import * as z from "zod";
import type { HostRole } from "../../records/decisions/schema.js";
import { gitAccess, SET_UP, takeSecret, variable } from "../environment.js";
import type { Host, HostEvent, PullRequest, Remark, Thread } from "../host.js";
import { GITLAB_TOKEN, TICKET, TICKET_FILE } from "../names.js";
import { type GitlabApi, gitlabApi } from "./gitlab-api.js";
import { unless } from "./http.js";

const ANY = z.unknown();
const user = z.object({ id: z.int(), username: z.string() });

const requestForm = z.object({
  state: z.string(),
  draft: z.boolean(),
  title: z.string(),
  description: z.string().nullable(),
  author: user,
  sha: z.string(),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.int().nullable(),
  target_project_id: z.int(),
});

const versionForm = z.object({
  created_at: z.string(),
  head_commit_sha: z.string(),
  base_commit_sha: z.string(),
  start_commit_sha: z.string(),
});

const noteForm = z.object({
  id: z.int(),
  body: z.string(),
  author: user,
  system: z.boolean(),
  created_at: z.string(),
  updated_at: z.string(),
  resolved: z.boolean().nullish(),
  resolved_at: z.string().nullish(),
});

const discussionForm = z.object({ id: z.string(), individual_note: z.boolean(), notes: z.array(noteForm) });

const ROLES: [level: number, HostRole][] = [
  [50, "admin"],
  [40, "maintain"],
  [30, "write"],
  [20, "triage"],
  [10, "read"],
];

/** GitLab's own notes, which nobody can write or edit. */
const BUTTONS: Record<string, Remark["button"]> = {
  "approved this merge request": "approve",
  "unapproved this merge request": "request_changes",
  "requested changes": "request_changes",
};

function gitlabEvent(defaultBranch: string): HostEvent {
  const { env } = process;
  const commit = variable("CI_COMMIT_SHA");
  if (env.CI_MERGE_REQUEST_EVENT_TYPE === "merge_train")
    return { kind: "queue", target: variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), commit };
  const number = Number(env.CI_MERGE_REQUEST_IID);
  if (number)
    return { kind: "pull_request", number, commit: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || commit };
  const isLanding = env.CI_COMMIT_BRANCH === defaultBranch;
  return isLanding ? { kind: "push", before: variable("CI_COMMIT_BEFORE_SHA"), commit } : { kind: "none" };
}

const at = ({ number }: Pick<PullRequest, "number">): string => `/merge_requests/${number}`;

async function remarksOn(api: GitlabApi, pull: PullRequest, ids: Map<string, number>): Promise<Remark[]> {
  const own = await api.call("GET //user", user);
  const page = `${variable("CI_MERGE_REQUEST_PROJECT_URL")}/-${at(pull)}`;
  const all = (await api.list(`${at(pull)}/discussions`, discussionForm)).flatMap(
    ({ id, notes, individual_note }) => {
      const thread: Thread = { id, isResolved: notes[0]?.resolved === true, remarks: [] };
      thread.remarks = notes.flatMap(({ author, system, body, created_at, updated_at, ...note }) => {
        if (system && !Object.hasOwn(BUTTONS, body)) return [];
        ids.set(author.username, author.id);
        return {
          id: String(note.id),
          url: `${page}#note_${note.id}`,
          login: author.username,
          isBot: /^(?:(?:project|group)_\d+_bot|service_account_)/.test(author.username),
          isOurs: author.id === own.id,
          body: system ? "" : body,
          at: Date.parse(created_at),
          // Resolving a thread also touches its notes.
          isEdited: !system && ![created_at, note.resolved_at].includes(updated_at),
          ...(system && { button: BUTTONS[body] }),
          ...(!individual_note && { thread }),
        };
      });
      return thread.remarks;
    },
  );
  return all.sort((one, other) => one.at - other.at);
}

/** The job that holds the model's key has only its own token, which can read a merge request. */
export function gitlab(isReviewer: boolean): Host {
  const inFork = `A fork's pipeline has no keys, so a member must comment /review, and run one in the project itself. ${SET_UP}`;
  const token = takeSecret(isReviewer ? "CI_JOB_TOKEN" : GITLAB_TOKEN, inFork);
  const project = process.env.CI_MERGE_REQUEST_PROJECT_ID || variable("CI_PROJECT_ID");
  const api = gitlabApi(
    variable("CI_API_V4_URL"),
    { [isReviewer ? "job-token" : "private-token"]: token },
    project,
  );
  const defaultBranch = variable("CI_DEFAULT_BRANCH");
  const userIds = new Map<string, number>();
  const newestVersion = async (pull: PullRequest): Promise<z.infer<typeof versionForm> | undefined> => {
    const [newest] = await api.call(`GET ${at(pull)}/versions`, z.array(versionForm));
    return newest?.head_commit_sha === pull.head ? newest : undefined;
  };

  return {
    event: gitlabEvent(defaultBranch),
    defaultBranch,
    gitAccess: gitAccess(variable("CI_SERVER_URL"), isReviewer ? "gitlab-ci-token" : "oauth2", token),
    actsOnComments: false,
    filesUrl: `${process.env.CI_MERGE_REQUEST_PROJECT_URL}/-/blob`,
    async pullRequest(number) {
      const found = await api.call(`GET ${at({ number })}`, requestForm);
      return {
        number,
        isOpen: found.state === "opened",
        isDraft: found.draft,
        isFork: found.source_project_id !== found.target_project_id,
        opener: found.author.username,
        text: `${found.title}\n\n${found.description ?? ""}`,
        head: found.sha,
        branch: found.source_branch,
        base: found.target_branch,
        target: found.target_branch,
      };
    },
    async pushesTo(pull) {
      const notes = await api.list(`${at(pull)}/notes`, noteForm);
      const pushers = notes.filter(({ system, body }) => system && /^added \d+ commit/.test(body));
      // A push and a new target each make a version.
      const version = await newestVersion(pull);
      return {
        lastAt: version ? Date.parse(version.created_at) : Infinity,
        authors: [...new Set([pull.opener, ...pushers.map(({ author }) => author.username)])],
      };
    },
    remarksOn: (pull) => remarksOn(api, pull, userIds),
    async roleOf({ login }) {
      const form = z.object({ access_level: z.int() });
      const member = await unless([404], api.call(`GET /members/all/${userIds.get(login)}`, form));
      return ROLES.find(([level]) => level <= (member?.access_level ?? 0))?.[1] ?? null;
    },
    async comment(pull, body, thread) {
      await api.call(`POST ${at(pull)}${thread ? `/discussions/${thread.id}` : ""}/notes`, ANY, { body });
    },
    async edit(pull, { id }, body) {
      await api.call(`PUT ${at(pull)}/notes/${id}`, ANY, { body });
    },
    async startThread(pull, { path, lines }, body) {
      const version = lines && (await newestVersion(pull));
      if (lines && !version) return false;
      const position = version && {
        position_type: "text",
        base_sha: version.base_commit_sha,
        start_sha: version.start_commit_sha,
        head_sha: version.head_commit_sha,
        old_path: path,
        new_path: path,
        new_line: lines.last,
      };
      return (
        (await unless([400], api.call(`POST ${at(pull)}/discussions`, ANY, { body, position }))) !== null
      );
    },
    suggestionTag: (lines) => `suggestion:-${lines - 1}+0`,
    async setResolved(pull, { id }, resolved) {
      await api.call(`PUT ${at(pull)}/discussions/${id}`, ANY, { resolved });
    },
    // The pipeline is the status.
    setStatus: async () => {},
    passOn: (ticket) => writeFileSync(TICKET_FILE, `${TICKET}=${ticket}\n`),
  };
}
