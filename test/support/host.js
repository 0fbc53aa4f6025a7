// A stand-in for a code host. It keeps a repository, and runs the shell steps of the workflows that `init` writes.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { jobEnvironment } from "./job.js";
import { needs } from "./programs.js";
import { Repo, scratch } from "./repo.js";

export const BOT = "github-actions[bot]";

function bash(script, cwd, env) {
  needs("bash");
  return new Promise((done) => {
    execFile(
      "bash",
      ["--noprofile", "--norc", "-eo", "pipefail", "-c", `exec 2>&1\n${script}`],
      { cwd, env },
      (error, log) => done({ ok: !error, log }),
    );
  });
}

/** GitHub's expressions, as far as the workflow uses them. Their operators are also JavaScript's. */
function evaluate(expression, context) {
  const source = expression.replace(/'[^']*'|\b((?:github|env|runner)(?:\.\w+)+)/g, (match, path) =>
    path ? `(context.${path.replaceAll(".", "?.")} ?? "")` : match,
  );
  const format = (text, ...values) => text.replace(/\{(\d)\}/g, (_match, index) => values[index]);
  return new Function("context", "format", "cancelled", `return ${source}`)(context, format, () => false);
}

function filled(values, context) {
  const fill = (text) =>
    String(text).replace(/\$\{\{(.*?)\}\}/g, (_match, inner) => evaluate(inner, context));
  return Object.fromEntries(Object.entries(values ?? {}).map(([name, text]) => [name, fill(text)]));
}

/** A runner's clone: the branches, one commit, and no anchor. */
function checkOut(folder, origin, commit) {
  folder.git("init", "-q");
  folder.git("remote", "add", "origin", `file://${origin}`);
  folder.git("fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*", commit);
  folder.git("switch", "-q", "--detach", commit);
}

/** The comments of the REST API, two to a page, on a socket that the real `gh` is pointed at. */
async function serveComments(comments) {
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url, "https://api.github.com");
    const sent = Buffer.concat(await request.toArray()).toString();
    const reply = (status, value, more) =>
      response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(value));
    const [, id] = /^\/repos\/team\/app\/issues\/(?:7\/comments|comments\/(\d+))$/.exec(url.pathname) ?? [
      null,
      "none",
    ];
    if (id === "none") return reply(404, { message: "Not Found" });
    if (method === "GET") {
      const page = Number(url.searchParams.get("page") ?? 1);
      url.searchParams.set("page", page + 1);
      const link = comments.length > page * 2 ? { link: `<${url}>; rel="next"` } : {};
      return reply(200, comments.slice(page * 2 - 2, page * 2), link);
    }
    if (!headers.authorization.endsWith("may-write"))
      return reply(403, { message: "Resource not accessible by integration" });
    const { body } = JSON.parse(sent);
    if (method === "POST") comments.push({ id: comments.length + 1, user: { login: BOT }, body });
    else comments[id - 1].body = body;
    return reply(200, {});
  });
  const config = new Repo(scratch());
  await once(server.listen(config.path("api")), "listening");
  onTestFinished(() => server.close());
  return config.put({ "config.yml": `version: "1"\nhttp_unix_socket: ${config.path("api")}\n` }).dir;
}

export class Host {
  comments = [];

  /** `origin` is a bare repository. */
  constructor(origin) {
    this.origin = origin;
    this.projects = new Repo(scratch()).put({ "team/.keep": "" });
    symlinkSync(origin.dir, this.projects.path("team/app.git"));
  }

  /** A copy of the branches, as a host makes one. It has no anchors. */
  fork() {
    this.origin.git(
      "clone",
      "-q",
      "--bare",
      `file://${this.origin.dir}`,
      this.projects.path("guest/app.git"),
    );
    return new Repo(this.projects.path("guest/app.git"));
  }

  /** A pull request takes its workflow from its merge with the base. */
  fileOfMerge(base, head, path) {
    return this.origin.git("show", `${this.origin.git("merge-tree", "--write-tree", base, head)}:${path}`);
  }

  /** `stack` is the branch that one of GitHub's own stacks lands on. */
  pullRequest({ branch, base = "main", stack, fork, action = "synchronize" }) {
    this.origin.git("fetch", "-q", (fork ?? this.origin).dir, `+${branch}:refs/pull/7/head`);
    const sha = this.origin.head("refs/pull/7/head");
    const event = {
      action,
      pull_request: { number: 7, head: { sha }, stack: stack && { base: { ref: stack } } },
    };
    const token = fork ? "read-only" : "may-write";
    return this.runActions(
      { event_name: "pull_request", base_ref: base, ref: "refs/pull/7/merge", token, event },
      this.fileOfMerge(base, sha, ".github/workflows/review-report.yml"),
    );
  }

  /** Squashes a branch onto a commit, as a merge queue or a merge train does. */
  enqueue(branch, onto, target = "main") {
    const tree = this.origin.git("merge-tree", "--write-tree", onto, branch);
    const commit = this.origin.git("commit-tree", "-p", onto, "-m", branch, tree);
    this.origin.git("update-ref", `refs/heads/gh-readonly-queue/${target}/${branch}`, commit);
    return { base_sha: this.origin.head(onto), head_sha: commit, base_ref: `refs/heads/${target}` };
  }

  mergeGroup(merge_group) {
    const github = { event_name: "merge_group", sha: merge_group.head_sha, event: { merge_group } };
    return this.runActions(
      github,
      this.origin.git("show", `${github.sha}:.github/workflows/review-report.yml`),
    );
  }

  /** Gives null when the event does not start the workflow. `name` is the check's, by which a ruleset requires it. */
  async runActions(github, text) {
    const workflow = parse(text);
    const { event_name, event } = github;
    const types = workflow.on[event_name]?.types ?? ["opened", "synchronize", "reopened", undefined];
    if (!(event_name in workflow.on) || !types.includes(event.action)) return null;
    this.config ??= await serveComments(this.comments);
    const [folder, temp] = [new Repo(scratch()), new Repo(scratch()).put({ summary: "", path: "" })];
    const job = workflow.jobs["review-gate"];
    const repository = { default_branch: "main" };
    const context = { github: { ...github, event: { ...event, repository } }, runner: { temp: temp.dir } };
    context.env = filled(job.env, context);
    const env = {
      ...jobEnvironment(),
      ...context.env,
      GH_CONFIG_DIR: this.config,
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
      GITHUB_REPOSITORY: "team/app",
      GITHUB_STEP_SUMMARY: temp.path("summary"),
      GITHUB_PATH: temp.path("path"),
      RUNNER_TEMP: temp.dir,
    };
    const { name } = filled({ name: job.name ?? "review-gate" }, context);
    const run = { ok: true, log: "", name, permissions: job.permissions ?? workflow.permissions };
    for (const step of job.steps) {
      const condition = step.if?.replace(/^\$\{\{(.*)\}\}$/, "$1") ?? "true";
      if (!evaluate(condition, context) || (!run.ok && !condition.includes("cancelled()"))) continue;
      const inputs = filled(step.with, context);
      if (step.uses?.startsWith("actions/checkout@")) checkOut(folder, this.origin.dir, inputs.ref);
      if (inputs.sarif_file) run.uploaded = JSON.parse(readFileSync(inputs.sarif_file, "utf8"));
      if (!step.run) continue;
      const PATH = [...temp.read("path").split("\n").filter(Boolean), env.PATH].join(":");
      const { ok, log } = await bash(step.run, folder.dir, { ...env, ...filled(step.env, context), PATH });
      Object.assign(run, { ok: run.ok && ok, log: run.log + log });
    }
    return { ...run, summary: temp.read("summary") };
  }

  /** A GitLab pipeline for a merge request, which runs in the fork if there is one. `train` is from `enqueue`. */
  async mergeRequest({ branch, base = "main", fork, train }) {
    const [home, project] = fork ? [fork, "guest/app"] : [this.origin, "team/app"];
    const commit = train?.head_sha ?? home.head(branch);
    const folder = new Repo(scratch());
    checkOut(folder, join(this.projects.dir, `${project}.git`), commit);
    const [{ local }] = parse(folder.read(".gitlab-ci.yml")).include;
    const jobs = parse(folder.read(local));
    const { script, artifacts } = { ...jobs[jobs["review-gate"].extends], ...jobs["review-gate"] };
    const run = await bash(script.join("\n"), folder.dir, {
      ...jobEnvironment(),
      CI_REPOSITORY_URL: `file://${this.projects.dir}/${project}.git`,
      CI_PROJECT_PATH: project,
      CI_COMMIT_SHA: commit,
      CI_MERGE_REQUEST_PROJECT_PATH: "team/app",
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: base,
      CI_MERGE_REQUEST_EVENT_TYPE: train ? "merge_train" : "detached",
      CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: train ? home.head(branch) : "",
      CI_MERGE_REQUEST_TARGET_BRANCH_SHA: train?.base_sha ?? "",
    });
    const report = folder.path(artifacts.reports.codequality);
    return { ...run, report: existsSync(report) ? JSON.parse(readFileSync(report, "utf8")) : null };
  }
}
