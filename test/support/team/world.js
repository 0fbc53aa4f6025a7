// A host that has neither the tool nor the anchors, and the clones of a team.

import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Dice } from "../dice.js";
import { SIGNERS, signersFile } from "../keys.js";
import { Repo } from "../repo.js";

export const MARKER = /^BUG (\d+)$/;
export const WORK = ":(exclude)reports";
const LINES = 12;
const SETTINGS = [
  {},
  { ref: "review-ledger" },
  { navigation: "index", log: "reports/log.md" },
  { ref: "ledger", navigation: "none", log: null },
];

const RULES = [
  { paths: ["*"], reviewed_by: ["ci"], decided_by: ["lead"] },
  { paths: ["src/a.txt", "src/new-*"], approvals: 1 },
];

class Clone extends Repo {
  constructor(world, name) {
    super(join(world.folder, name));
    this.world = world;
    this.name = name;
  }

  /** Whether the command succeeded. */
  tries(...args) {
    const env = { ...process.env, GIT_EDITOR: "true", ...this.env };
    return spawnSync("git", args, { cwd: this.dir, env, stdio: "ignore" }).status === 0;
  }

  lines(...args) {
    return this.git(...args)
      .split("\n")
      .filter(Boolean);
  }

  get branch() {
    return /^ref: refs\/heads\/(.*)/.exec(this.read(".git/HEAD"))?.[1] ?? "";
  }

  sourceFiles() {
    return this.lines("ls-files", "src");
  }

  /** By plain Git, each file that the branch changes, with its two blobs. */
  change(base = "origin/main", head = "HEAD") {
    const rows = this.lines("diff", "--raw", "--no-abbrev", "--no-renames", `${base}...${head}`, "--", WORK);
    return rows.map((row) => {
      const [, , before, after, kind, path] = row.split(/\s/);
      return { path, before, after, kind };
    });
  }

  /** Every line that the branch adds or removes, with its sign. */
  changedLines(...flags) {
    return this.lines("diff", "--unified=0", ...flags).filter((line) => /^[+-][^+-]/.test(line));
  }

  save(files) {
    return this.commit(files, `Work ${this.world.serial()}`);
  }

  /** One line of a file is replaced, by a marker if `isBad`. Every line is unique. */
  edited(path, isBad) {
    const { dice } = this.world;
    const lines = this.read(path).trimEnd().split("\n");
    lines[dice.below(lines.length)] = `${isBad ? "BUG" : "edit"} ${this.world.serial()}`;
    return `${lines.join("\n")}\n`;
  }

  /** Ends a conflict as a person would: with a line that neither side has. */
  resolveByHand() {
    for (const path of new Set(this.lines("diff", "--name-only", "--diff-filter=U"))) {
      if (!this.has(path)) continue;
      const note = path.startsWith("src/") ? `resolved ${this.world.serial()}\n` : "";
      const text = this.read(path).replace(/^<{7}.*\n/gm, note);
      this.put({ [path]: text.replace(/^[=>]{7}.*\n/gm, "") });
    }
    this.git("add", "-A");
  }
}

export class World {
  count = 0;
  /** What happened, to print when a property fails. */
  log = [];
  /** How often each thing happened, to show that a run met it. */
  tally = {};
  /** What the properties remember, by plain Git and never by the tool. */
  reviews = [];
  blockedReviews = [];
  decidedIds = new Set();
  recordedLines = new Set();
  recordedPaths = new Set();
  goalNames = [];
  branchNames = [];
  landings = [];
  /** The starts of the hashes of the records that a person has had published. */
  namedRecords = [];
  /** New reviews are dated most of a year back. */
  reviewsAreOld = false;

  /** With `policy`, only signed records count. It has the `signers`, by name, and may have `settings` of its own. */
  constructor(seed, policy) {
    this.dice = new Dice(seed);
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), "rr-team-")));
    this.origin = new Clone(this, "origin.git");
    new Repo(this.folder).git("init", "-q", "--bare", "-b", "main", this.origin.dir);
    this.origin.identify();
    this.host = this.clone("host");
    const ruled = policy && { allowed_signers: SIGNERS, rules: RULES, ...policy.settings };
    this.settings = { ...SETTINGS[seed % SETTINGS.length], ...ruled };
    const settings = JSON.stringify(this.settings);
    const files = ["a", "b", "c"].map((name) => [`src/${name}.txt`, this.newText()]);
    this.host.commit({
      ".review-report.json": settings,
      ".gitattributes": "/reports/**/index.md merge=union\n/reports/log.md merge=union\n",
      "SPEC.md": "No marker.\n",
      ...(policy && { [SIGNERS]: signersFile(...policy.signers) }),
      ...Object.fromEntries(files),
    });
    this.host.git("push", "-q", "origin", "HEAD:main");
    this.start = this.host.head();
    this.team = ["first", "second"].map((name) => this.clone(name));
  }

  serial() {
    return ++this.count;
  }

  newText() {
    return Array.from({ length: LINES }, () => `line ${this.serial()}\n`).join("");
  }

  note(who, what, detail = "") {
    this.log.push(`${who.name}: ${what} ${detail}`);
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Over a real transport, so that it has no anchor and no object that the branches lack. */
  clone(name, ...flags) {
    const clone = new Clone(this, name);
    rmSync(clone.dir, { recursive: true, force: true });
    this.origin.git("clone", "-q", "--template=", "--no-local", ...flags, ".", clone.dir);
    return clone.identify();
  }

  /** The host's merge button. Gives false when Git finds a conflict. */
  merge(branch, how) {
    const { host } = this;
    host.git("fetch", "-q", "--prune", "origin");
    host.git("switch", "-q", "--detach", how === "rebase" ? `origin/${branch}` : "origin/main");
    // Here a commit is merged within the second in which it was written, which on a real host it never is.
    host.env = { GIT_COMMITTER_DATE: `${Math.ceil(Date.now() / 1000) + 1} +0000` };
    const message = `--message=Merge ${this.serial()}`;
    const isMerged = {
      squash: () => host.tries("merge", "--squash", `origin/${branch}`) && host.tries("commit", message),
      merge: () => host.tries("merge", "--no-ff", message, `origin/${branch}`),
      rebase: () => host.tries("rebase", "--force-rebase", "origin/main"),
    }[how]();
    if (isMerged) host.git("push", "-q", "origin", "HEAD:main", `:${branch}`);
    else if (!host.tries("rebase", "--abort")) host.git("reset", "-q", "--hard");
    return isMerged;
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
