// A stand-in for GitHub. It decides which workflows an event starts, from which commit, with which token and secrets. act runs them.
import { join } from "node:path";
import { parse } from "yaml";
import { needs } from "../../support/programs.js";
import { PROJECT, Repo, scratch } from "../../support/repo.js";
import { payload } from "./description.js";
import { Forge, MODEL_KEY, run } from "./forge.js";
import { answerGithub, BOT } from "./github-api.js";

const repository = { default_branch: "master", full_name: "team/app" };
const ADMIN_TOKEN = "the-token-of-the-admin";

function starts({ on }, name, event) {
  const { types, workflows } = on[name] ?? {};
  const isOfType = !types || types.includes(event.action);
  return name in on && isOfType && (!workflows || workflows.includes(event.workflow_run.name));
}

export class Github extends Forge {
  initFlags = [];
  bot = BOT;
  limitStatus = 403;
  statuses = [];
  settings = { environments: {}, secrets: {}, rulesets: [] };
  /** The logs of all runs. */
  log = "";

  /** What the commands that `init` prints come to. */
  setUp() {
    needs("act", "curl");
    const secrets = { REVIEW_REPORT_CI_KEY: "set", ANTHROPIC_API_KEY: "set" };
    this.settings.environments["review-report"] = { policies: [{ name: "master" }], secrets };
  }

  /** The environment of an administrator who has signed `gh` in. */
  asAdmin() {
    this.tokens.set(ADMIN_TOKEN, { administration: "write" });
    const config = new Repo(scratch()).put({
      "config.yml": `version: "1"\nhttp_unix_socket: ${this.folder.path("socket")}\n`,
    });
    const gh = {
      GH_CONFIG_DIR: config.dir,
      GH_REPO: "team/app",
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
    };
    return { ...gh, GH_TOKEN: ADMIN_TOKEN, GITHUB_API_URL: this.url };
  }

  answer(method, url, body, rights) {
    // `gh` names the repository by its id for a secret.
    if (url.pathname === "/graphql" && body.query.includes("databaseId"))
      return [200, { data: { repo_000: { databaseId: 1 } } }];
    url.pathname = url.pathname.replace("/repositories/1/", "/repos/team/app/");
    if (url.pathname !== "/job") return answerGithub(this, method, url, body, rights);
    // act has one token for a run. Its jobs go one after another, and each checks out first.
    this.beforeJob?.(body.job, rights.artifacts);
    const { permissions, jobs } = rights.workflow;
    for (const name of ["contents", "pull-requests", "statuses"])
      rights[name] = (jobs[body.job].permissions ?? permissions)[name];
    return [200, {}];
  }

  editRemark(remark, body) {
    Object.assign(remark, { body, editedAt: this.now() });
  }

  workflowsAt(commit) {
    const names = this.origin
      .git("ls-tree", "--name-only", commit, ".github/workflows/")
      .split("\n")
      .filter(Boolean);
    return new Map(
      names.map((name) => [name.split("/").at(-1), this.origin.git("show", `${commit}:${name}`)]),
    );
  }

  /** An environment's secrets go to a job that names it, if the run's branch may use it. Other jobs of such a run must ask for none. */
  secretsFor({ jobs }, ref) {
    const values = { REVIEW_REPORT_CI_KEY: this.signingKey, ANTHROPIC_API_KEY: MODEL_KEY };
    const asking = Object.values(jobs).filter((job) => JSON.stringify(job).includes("secrets."));
    const mayUse = ({ environment }) =>
      this.settings.environments[environment]?.policies.some(({ name }) => `refs/heads/${name}` === ref);
    if (!asking.every(mayUse)) return {};
    const set = asking.flatMap(({ environment }) =>
      Object.keys(this.settings.environments[environment].secrets),
    );
    return Object.fromEntries(set.map((name) => [name, values[name]]));
  }

  async runWorkflow(text, name, event, { ref, commit }) {
    const workflow = parse(text);
    const token = `token-${++this.lastId}`;
    const secrets = { GITHUB_TOKEN: token, ...this.secretsFor(workflow, ref) };
    const folder = new Repo(scratch()).put({
      "workflow.yml": text,
      "event.json": JSON.stringify(event),
      "artifacts/.keep": "",
    });
    const artifacts = new Repo(folder.path("artifacts"));
    this.tokens.set(token, { workflow, artifacts });
    const variables = {
      GITHUB_API_URL: this.url,
      GITHUB_SERVER_URL: this.url,
      GITHUB_REPOSITORY: "team/app",
      GITHUB_REF: ref,
      STAND_IN_COMMIT: commit,
      STAND_IN_TOKEN_FILE: folder.path("token"),
      STAND_IN_ARTIFACTS: artifacts.dir,
    };
    folder.put({ token, "secrets.yml": JSON.stringify(secrets) });
    const actions = [...text.matchAll(/uses: (actions\/([\w-]+)@\w+)/g)];
    const args = [
      ...[
        name,
        "-e",
        "event.json",
        "-W",
        "workflow.yml",
        "--secret-file",
        "secrets.yml",
        "-P",
        "ubuntu-latest=-self-hosted",
      ],
      ...[
        "--no-cache-server",
        "--action-offline-mode",
        "--no-skip-checkout",
        "--container-daemon-socket",
        "-",
      ],
      ...["--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"],
      ...Object.entries(variables).flatMap((entry) => ["--env", entry.join("=")]),
      ...actions.flatMap(([, action, own]) => [
        "--local-repository",
        `${action}=${join(PROJECT, "test/hosts/actions", own)}`,
      ]),
    ];
    const env = { ...this.jobEnvironment(), ACT_DISABLE_VERSION_CHECK: "1" };
    const ran = await run("act", args, { cwd: folder.dir, env });
    this.tokens.delete(token);
    const log = ran.log.replace(/^(?!.*(?:\] +\| |Failure|^Error)).*\n/gm, "");
    this.log += log;
    return { ok: ran.ok, log, artifacts };
  }

  /** An event whose workflows come from the default branch. Gives the last run. */
  async onDefault(name, event) {
    const [commit, runs] = [this.origin.head("master"), []];
    for (const text of this.workflowsAt(commit).values())
      if (starts(parse(text), name, event))
        runs.push(await this.runWorkflow(text, name, event, { ref: "refs/heads/master", commit }));
    return runs.at(-1);
  }

  /** An event whose workflows come from a commit that anyone can write. Each run then starts those that wait for it. */
  async onBranch(name, event, { ref, commit, tree = commit, head = commit, branch }) {
    let last;
    for (const [file, text] of this.workflowsAt(tree)) {
      const workflow = parse(text);
      if (!starts(workflow, name, event)) continue;
      // Until someone edits it, that one does nothing.
      if (text !== this.workflowsAt("master").get(file) || this.runsEveryWorkflow)
        last = await this.runWorkflow(text, name, event, { ref, commit });
      const display_title = (workflow["run-name"] ?? "").replace(
        /\$\{\{ github.event.pull_request.number \|\| '(.*)' \}\}/,
        (_all, otherwise) => event.pull_request?.number ?? otherwise,
      );
      const workflow_run = {
        name: workflow.name,
        event: name,
        display_title,
        head_sha: head,
        head_branch: branch,
      };
      last =
        (await this.onDefault(
          "workflow_run",
          payload("workflow-run-completed", { repository, workflow_run }),
        )) ?? last;
    }
    return last;
  }

  /** Tells the workflows that a pull request has changed. */
  changed(pull, action = "synchronize", name = "pull_request") {
    const { number, base, head, branch } = pull;
    const tree = this.origin.git("merge-tree", "--write-tree", base, head);
    const event = { action, repository, pull_request: { number, head: { sha: head }, base: { ref: base } } };
    return this.onBranch(name, event, { ref: `refs/pull/${number}/merge`, commit: head, tree, branch });
  }

  /** Tells the workflows of a remark, which may be an old one. */
  async deliver(remark) {
    const { pull, login, body, root, state } = remark;
    const sender = { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
    const issue = { number: pull.number, pull_request: {} };
    if (root) await this.changed(pull, "created", "pull_request_review_comment");
    else if (state) await this.changed(pull, "submitted", "pull_request_review");
    else
      await this.onDefault(
        "issue_comment",
        payload("issue-comment-created", { repository, issue, sender, comment: { body } }),
      );
    return this.replyTo(remark);
  }

  /** Comments, and gives the reply. */
  say(pull, login, body, root) {
    return this.deliver(this.addRemark(pull, login, body, { root }));
  }

  press(pull, login, state = "APPROVED") {
    return this.deliver(this.addRemark(pull, login, "", { state, commit: pull.head }));
  }

  retarget(pull, base) {
    pull.retargets.push(this.now());
    return this.changed(Object.assign(pull, { base }), "edited");
  }

  /** The required status of a commit, as its state and its description. */
  status({ head }, context = "review-gate") {
    const found = this.statuses.findLast((one) => one.sha === head && one.context.toLowerCase() === context);
    return found ? `${found.state}: ${found.description}` : "none";
  }

  /** Puts pull requests in the merge queue, and gives the last entry. */
  async enqueue(...pulls) {
    const head = pulls.reduce((onto, pull) => this.squashed(pull, onto), "master");
    const branch = `gh-readonly-queue/master/pr-${pulls.at(-1).number}-${head}`;
    this.origin.git("update-ref", `refs/heads/${branch}`, head);
    await this.onBranch(
      "merge_group",
      { action: "checks_requested", repository },
      { ref: `refs/heads/${branch}`, commit: head, branch },
    );
    return { head };
  }

  /** Gives the run that proves it. */
  pushed(range) {
    return this.onDefault("push", payload("push", { repository, ref: "refs/heads/master", ...range }));
  }

  merge(pull) {
    return this.pushed(this.land(pull));
  }
}
