// A stand-in for GitLab's API, after its docs. gitlab-ci-local runs the pipeline of the commit itself, as GitLab does.
import { join } from "node:path";
import { needs } from "../../support/programs.js";
import { PROJECT } from "../../support/repo.js";
import { Forge, MODEL_KEY, PAGE, Refusal, run } from "./forge.js";

const BOT = "project_1_bot_0a1b";
const LEVELS = { admin: 50, write: 30, read: 20 };
const [ACCESS_TOKEN, JOB_TOKEN] = ["the-access-token", "the-job-token"];

const notFound = () => {
  throw new Refusal(404, "404 Not found");
};

export class Gitlab extends Forge {
  initFlags = ["--ci", "gitlab"];
  bot = BOT;
  limitStatus = 429;
  logins = [BOT];
  settings = { variables: [], protected: [], mustSucceed: false };

  /** What the steps that `init` prints come to. */
  setUp() {
    const variable = (key, job, value) => ({
      key,
      value,
      environment_scope: `review-report/${job}`,
      protected: false,
    });
    this.settings = {
      variables: [
        variable("REVIEW_REPORT_CI_KEY", "record", this.signingKey),
        variable("REVIEW_REPORT_GITLAB_TOKEN", "record", ACCESS_TOKEN),
        variable("ANTHROPIC_API_KEY", "review", MODEL_KEY),
      ],
      protected: ["master", "review-ledger"],
      mustSucceed: true,
    };
  }

  asAdmin() {
    this.tokens.set(ACCESS_TOKEN, { contents: "write", api: true });
    return { GITLAB_TOKEN: ACCESS_TOKEN, CI_API_V4_URL: `${this.url}/api/v4` };
  }

  user(username) {
    if (!this.logins.includes(username)) this.logins.push(username);
    return { id: this.logins.indexOf(username) + 1, username };
  }

  note({ id, login, body, at, editedAt = at, system = false, isResolved }) {
    return {
      id,
      body,
      author: this.user(login),
      system,
      created_at: at,
      updated_at: editedAt,
      resolved: isResolved,
    };
  }

  push(pull, files, login = pull.login) {
    if (pull.head) this.addRemark(pull, login, "added 1 commit\n\n<ul></ul>", { system: true });
    return super.push(pull, files, login);
  }

  startThread(pull, { body, position }) {
    const { new_path: path, new_line: last, head_sha } = position ?? {};
    // A line that the change leaves alone needs its old number too.
    if (position && !(head_sha === pull.head && this.diffShows(pull, path, last, last, 0)))
      throw new Refusal(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}');
    const first = last - (/^```suggestion:-(\d+)\+0$/m.exec(body)?.[1] ?? 0);
    return this.post(pull, body, { isThread: true, isResolved: false, path, first, last });
  }

  post(pull, body, more) {
    if (/^\/\w/m.test(body.replace(/^```.*?^```$/gms, "")))
      this.violations.push(`A quick action is in: ${body}`);
    return this.note(this.addRemark(pull, BOT, body, more));
  }

  ofRequest(pull, route, body) {
    const own = this.remarks.filter((one) => one.pull === pull);
    const named = () => own.find(({ id }) => id === Number(/\d+/.exec(route)[0])) ?? notFound();
    const discussion = (root) => {
      const notes = own.filter((one) => one === root || one.root === root).map((one) => this.note(one));
      return { id: `${root.id}`, individual_note: !root.isThread, notes };
    };
    const version = ({ after, at }) => {
      const base = this.origin.git("merge-base", pull.base, after);
      return { created_at: at, head_commit_sha: after, base_commit_sha: base, start_commit_sha: base };
    };
    const routes = {
      "GET ": () => ({
        state: pull.isOpen ? "opened" : "merged",
        draft: pull.isDraft ?? false,
        title: pull.title,
        description: pull.body,
        author: this.user(pull.login),
        sha: pull.head,
        source_branch: pull.branch,
        target_branch: pull.base,
        source_project_id: pull.isFork ? 2 : 1,
        target_project_id: 1,
      }),
      "GET /versions": () => this.pushes.filter((one) => one.pull === pull).map(version),
      "GET /notes": () => own.map((one) => this.note(one)),
      "GET /discussions": () => own.filter(({ root }) => !root).map(discussion),
      "POST /notes": () => this.post(pull, body.body),
      "PUT /notes/ID": () => this.note(Object.assign(named(), { body: body.body, editedAt: this.now() })),
      "POST /discussions": () => this.startThread(pull, body),
      "POST /discussions/ID/notes": () => this.post(pull, body.body, { root: named() }),
      "PUT /discussions/ID": () => discussion(Object.assign(named(), { isResolved: body.resolved })),
    };
    return routes[route.replace(/\d+/, "ID")]();
  }

  ofProject(path) {
    const [, list, name] = path.split("/");
    const { variables, mustSucceed } = this.settings;
    if (list === "variables") return variables;
    if (list === "protected_branches")
      return this.settings.protected.includes(name) ? { allow_force_push: false } : notFound();
    if (list !== "members")
      return { only_allow_merge_if_pipeline_succeeds: mustSucceed, allow_merge_on_skipped_pipeline: null };
    return { access_level: LEVELS[this.roles[this.logins[path.split("/").at(-1) - 1]]] ?? notFound() };
  }

  answer(method, url, body, rights) {
    const [, path] = /^\/api\/v4\/projects\/(?:1|team%2Fapp)(.*)$/.exec(url.pathname) ?? [];
    const [, number, rest] = /^\/merge_requests\/(\d+)(.*)$/.exec(path) ?? [];
    if (!rights.api && !(method === "GET" && ["", "/notes"].includes(rest)))
      throw new Refusal(403, "403 Forbidden");
    if (url.pathname === "/api/v4/user") return [200, this.user(BOT)];
    const given = number
      ? this.ofRequest(this.pulls[number - 1], `${method} ${rest}`, body)
      : this.ofProject(path);
    if (!Array.isArray(given)) return [method === "POST" ? 201 : 200, given];
    const page = Number(url.searchParams.get("page") ?? 1);
    return [
      200,
      given.slice((page - 1) * PAGE, page * PAGE),
      { "x-next-page": given.length > page * PAGE ? page + 1 : "" },
    ];
  }

  async pipeline(commit, predefined, variables = this.settings.variables) {
    needs("rsync");
    this.asAdmin();
    this.tokens.set(JOB_TOKEN, { contents: "read" });
    const clone = this.origin.clone();
    clone.git("fetch", "-q", "origin", commit);
    clone.git("switch", "-q", "--detach", commit);
    clone.git(
      "remote",
      "set-url",
      "origin",
      `${this.url.replace("//", `//gitlab-ci-token:${JOB_TOKEN}@`)}/team/app.git`,
    );
    const scoped = variables.map(({ key, value, environment_scope }) => [
      key,
      { values: { [environment_scope]: value } },
    ]);
    clone.put({ ".git/variables.yml": JSON.stringify(Object.fromEntries(scoped)) });
    const all = {
      GITLAB_CI: "true",
      CI_SERVER_URL: this.url,
      CI_API_V4_URL: `${this.url}/api/v4`,
      CI_PROJECT_ID: "1",
      CI_DEFAULT_BRANCH: "master",
      CI_JOB_TOKEN: JOB_TOKEN,
      CI_COMMIT_SHA: commit,
      ...predefined,
    };
    const args = [
      ...["--force-shell-executor", "--shell-isolation", "--no-artifacts-to-source", "--no-color"],
      ...["--variables-file", ".git/variables.yml"],
      ...Object.entries(all).flatMap((entry) => ["--variable", entry.join("=")]),
    ];
    const program = join(PROJECT, "test/hosts/node_modules/.bin/gitlab-ci-local");
    return run(program, args, { cwd: clone.dir, env: this.jobEnvironment() });
  }

  /** Runs a merge request's pipeline. A fork's has the project's variables only when a member runs it there. */
  changed(pull, { isInFork = false, commit = pull.head, type = "detached" } = {}) {
    const predefined = {
      CI_PIPELINE_SOURCE: "merge_request_event",
      CI_MERGE_REQUEST_IID: pull.number,
      CI_MERGE_REQUEST_EVENT_TYPE: type,
      CI_MERGE_REQUEST_PROJECT_ID: "1",
      CI_MERGE_REQUEST_PROJECT_URL: `${this.url}/team/app`,
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: pull.base,
    };
    return this.pipeline(commit, predefined, isInFork ? [] : undefined);
  }

  train(pull) {
    const commit = this.squashed(pull, "master");
    this.origin.git("update-ref", `refs/merge-requests/${pull.number}/train`, commit);
    return this.changed(pull, { commit, type: "merge_train" });
  }

  press(pull, login) {
    return this.addRemark(pull, login, "approved this merge request", { system: true });
  }

  merge(pull) {
    const { before, after } = this.land(pull);
    return this.pipeline(after, {
      CI_PIPELINE_SOURCE: "push",
      CI_COMMIT_BRANCH: "master",
      CI_COMMIT_BEFORE_SHA: before,
    });
  }
}
