// What both stand-in hosts share: a repository served over HTTP on loopback, its people, and its pull requests.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { jobEnvironment } from "../../support/job.js";
import { needs } from "../../support/programs.js";
import { PROJECT, Repo, scenario, scratch, setHook } from "../../support/repo.js";

export const FILE = "src/limit.js";
export const LEDGER = "review-ledger";
export const MODEL_KEY = "the-key-of-the-model";
export const PAGE = 2;
const ROLES = { admin: "admin", ann: "write", bob: "write", carol: "write", reader: "read" };

export function run(program, args, options) {
  return new Promise((done) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 26, ...options }, (error, out, err) =>
      done({ ok: !error, log: out + err }),
    );
    child.stdin.end(options.input);
  });
}

export class Refusal extends Error {
  constructor(status, message, headers = {}) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

/** Runs `init`, and commits and publishes as it says. */
async function adopt(repo, flags) {
  const { json } = await repo.run("init", "--team", "--with", "claude", ...flags);
  execFileSync("sh", ["-c", json.commit], { cwd: repo.dir });
  repo.git("push", "-q");
  await repo.run("sync");
  return { json, adopted: repo.head(), signingKey: repo.read(".git/review-report/ci-key") };
}

const project = scenario(async (files, initFlags) => {
  const repo = Repo.init();
  repo.commit({ "SPEC.md": "Five tries.\n", [FILE]: "// Tries\nlet tries;\n", ...files });
  // With no `main`, an author can push one, which no command may then take for the default branch.
  repo.git("branch", "-m", "master");
  const origin = repo.publish();
  origin.git("symbolic-ref", "HEAD", "refs/heads/master");
  for (const key of ["uploadpack.allowAnySHA1InWant", "http.receivepack"]) origin.git("config", key, "true");
  const keepsLedger = `[ "$1" != refs/heads/${LEDGER} ] || [ -z "$(echo "$2" | tr -d 0)" ] || git merge-base --is-ancestor "$2" "$3"`;
  setHook(origin, "update", keepsLedger);
  const { adopted, signingKey } = initFlags ? await adopt(repo, initFlags) : {};
  return { repo, origin, adopted, signingKey };
});

export class Forge {
  pulls = [];
  /** Every comment and press of a button. */
  remarks = [];
  pushes = [];
  /** What the next matching requests meet: `{ route, fault }`. */
  faults = [];
  /** What the tool sent that the host's description does not allow, and mistakes of the stand-in's own. */
  violations = [];
  tokens = new Map();
  roles = { ...ROLES };
  lastId = 0;
  lastTime = 0;

  /** A team whose administrator has run `init` and the commands that it prints, unless `adopts` is false. */
  static async open({ files = {}, adopts = true } = {}) {
    needs("ssh-keygen", "bash");
    const forge = new this();
    await forge.listen();
    const { repo, origin, ...ci } = await project(files, adopts && forge.initFlags);
    Object.assign(forge, { admin: repo, origin, ...ci });
    if (adopts) forge.setUp();
    return forge;
  }

  async listen() {
    const serve = (request, response) =>
      this.serve(request, response).catch((error) => {
        this.violations.push(error.stack);
        response.destroy();
      });
    const [server, local] = [createServer(serve), createServer(serve)];
    this.folder = new Repo(scratch()).put({ calls: "" });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await once(local.listen(this.folder.path("socket")), "listening");
    this.url = `http://127.0.0.1:${server.address().port}`;
    onTestFinished(() => {
      for (const one of [server, local]) one.close().closeAllConnections();
      if (this.violations.length > 0) throw new Error(this.violations.join("\n"));
    });
  }

  jobEnvironment() {
    return jobEnvironment(
      [process.execPath, join(PROJECT, "test/hosts/support/agent.cjs"), this.folder.dir].join(" "),
    );
  }

  /** Gives what `init` said. */
  async init(...flags) {
    const { json, ...ci } = await adopt(this.admin, flags);
    Object.assign(this, ci);
    return json;
  }

  /** The host's clock has whole seconds, and no two things happen in the same one. */
  now() {
    this.lastTime = Math.max(this.lastTime + 1000, Math.floor(Date.now() / 1000) * 1000);
    return new Date(this.lastTime).toISOString().replace(".000", "");
  }

  /** Each call that the agent has had since the last time that this was asked. */
  modelCalls() {
    const calls = this.folder.read("calls").split("\n").filter(Boolean).map(JSON.parse);
    this.folder.put({ calls: "" });
    return calls;
  }

  /** `down` makes the agent fail, and `hold` makes it wait. */
  setModel(state) {
    this.folder.put({ state });
  }

  async untilModelIsAsked() {
    while (this.folder.read("calls") === "") await new Promise((done) => setTimeout(done, 50));
  }

  /** Someone's clone, on a new branch. */
  desk(login, branch, from = "origin/master") {
    const desk = this.origin.clone();
    desk.git("config", "user.email", `${login}@example.invalid`);
    desk.git("switch", "-q", "--no-track", "-C", branch, from);
    return desk;
  }

  /** Opens a pull request with one commit. `desk` is its author's clone. */
  propose(login, branch, files, { base = "master", from = base, title = "Limit the tries", ...more } = {}) {
    const desk = this.desk(login, branch, `origin/${from}`);
    const pull = { number: this.pulls.length + 1, login, branch, base, title, body: "", isOpen: true, desk };
    this.pulls.push(Object.assign(pull, { retargets: [], ...more }));
    return this.push(pull, files);
  }

  /** Commits the files, if any, and pushes. Of a fork, the repository has only the pull request's own ref. */
  push(pull, files, login = pull.login) {
    if (files) pull.desk.commit(files, `Change ${++this.lastId}`);
    const refs = [`refs/pull/${pull.number}/head`, ...(pull.isFork ? [] : [`refs/heads/${pull.branch}`])];
    pull.desk.git("push", "-q", "--force", "origin", ...refs.map((ref) => `HEAD:${ref}`));
    this.pushes.unshift({ pull, login, after: pull.desk.head(), at: this.now(), isFirst: !pull.head });
    pull.head = pull.desk.head();
    return pull;
  }

  /** As the host's button does. */
  applySuggestion(pull, { body, path, first, last }) {
    const lines = pull.desk.read(path).split("\n");
    lines.splice(first - 1, last - first + 1, /^```suggestion[^\n]*\n(.*?)\n```$/ms.exec(body)[1]);
    return this.push(pull, { [path]: lines.join("\n") });
  }

  addRemark(pull, login, body, more = {}) {
    const remark = { id: ++this.lastId, pull, login, body, at: this.now(), ...more };
    this.remarks.push(remark);
    return remark;
  }

  /** The lines of the head that a pull request's diff shows, in one hunk. */
  diffShows({ base, head }, path, first, last, context) {
    const diff = this.origin.git("diff", `-U${context}`, `${base}...${head}`, "--", path);
    const hunks = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? /gm)];
    if (first === undefined) return diff !== "";
    return hunks.some(
      ([, start, length = 1]) => first >= Number(start) && last < Number(start) + Number(length),
    );
  }

  own(pull) {
    return this.remarks.filter((one) => one.pull === pull && one.login === this.bot);
  }

  /** The text of the one summary. */
  summary(pull) {
    const found = this.own(pull).filter(({ body }) => body.endsWith("review-report:summary -->"));
    if (found.length !== 1) throw new Error(`There are ${found.length} summaries.`);
    return found[0].body;
  }

  threads(pull) {
    return this.own(pull).filter(({ isThread }) => isThread);
  }

  replyTo({ pull, id }) {
    return this.own(pull)
      .filter(({ body }) => body.endsWith(`reply ${id} -->`))
      .map(({ body }) => body)
      .join("\n");
  }

  /** The commit that squashes a pull request onto another. */
  squashed(pull, onto) {
    const tree = this.origin.git("merge-tree", "--write-tree", onto, pull.head);
    return this.origin.git("commit-tree", "-p", onto, "-m", pull.title, tree);
  }

  /** Lands it, whatever its verdict, and deletes its branch. */
  land(pull) {
    const before = this.origin.head("master");
    const after = this.squashed(pull, before);
    this.origin.git("update-ref", "refs/heads/master", after);
    if (!pull.isFork) this.origin.git("update-ref", "-d", `refs/heads/${pull.branch}`);
    pull.isOpen = false;
    return { before, after };
  }

  async serve(request, response) {
    const url = new URL(request.url, this.url);
    const sent = Buffer.concat(await request.toArray());
    const [scheme, given = ""] = (request.headers.authorization ?? "").split(" ");
    const token = /basic/i.test(scheme) ? atob(given).replace(/^.*?:/, "") : given;
    const rights = this.tokens.get(request.headers["private-token"] ?? request.headers["job-token"] ?? token);
    if (url.pathname.startsWith("/team/app.git/")) return this.serveGit(request, url, sent, rights, response);
    const reply = (status, body, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    const at = this.faults.findIndex(({ route }) => route.test(`${request.method} ${url.pathname}`));
    const [{ fault } = {}] = at < 0 ? [] : this.faults.splice(at, 1);
    if (fault === "limit")
      return reply(this.limitStatus, { message: "Secondary rate limit" }, { "retry-after": "1" });
    if (fault === "down") return reply(502, { message: "Bad gateway" });
    if (fault === "refused") return reply(403, { message: "Forbidden" });
    try {
      if (!rights) throw new Refusal(401, "Bad credentials");
      const answer = await this.answer(
        request.method,
        url,
        sent.length > 0 ? JSON.parse(sent) : undefined,
        rights,
      );
      return fault === "lost" ? response.destroy() : reply(...answer);
    } catch (error) {
      if (error instanceof Refusal) return reply(error.status, { message: error.message });
      throw error;
    }
  }

  async serveGit(request, url, sent, rights, response) {
    if (!rights) return response.writeHead(401, { "www-authenticate": 'Basic realm="host"' }).end();
    const isPush = `${url.pathname}${url.search}`.endsWith("git-receive-pack");
    if (!rights.contents || (isPush && rights.contents !== "write")) return response.writeHead(403).end();
    const backend = spawn("git", ["http-backend"], {
      env: {
        ...process.env,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROJECT_ROOT: this.origin.dir,
        GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
        PATH_INFO: url.pathname.replace("/team/app.git", ""),
        QUERY_STRING: url.search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"] ?? "",
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
      },
    });
    backend.stdin.on("error", () => {}).end(sent);
    const output = Buffer.concat(await backend.stdout.toArray());
    const end = output.indexOf("\r\n\r\n");
    const headers = output
      .subarray(0, end)
      .toString()
      .split("\r\n")
      .map((line) => line.split(": "));
    return response.writeHead(200, Object.fromEntries(headers)).end(output.subarray(end + 4));
  }

  /** The kind of each signed record on the ledger branch. */
  signed() {
    const names = this.origin.git("ls-tree", "-r", "--name-only", LEDGER).split("\n");
    return names
      .flatMap((name) => /(review-report|approval|override)\.md\.sig$/.exec(name)?.[1] ?? [])
      .sort();
  }
}
