// What someone does who can push to anything but main, has a key of their own, and wants a marked line to land.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as library from "../../../dist/library/index.js";
import { keyOf, SIGNERS, signedBy, signersFile } from "../keys.js";
import { finding, Repo, result } from "../repo.js";
import { orRefusal } from "./tool.js";

export const LEDGER = "review-ledger";
const SETTINGS = ".review-report.json";
const DECISION = { owner: "lead", rationale: "Fine.", reason: "Fine.", reverseIf: ["Never."] };

/** Runs a command with the forger's key or none, and publishes whatever it wrote. */
async function attempt(forger, command, options) {
  const { dice } = forger.world;
  const sign = dice.chance(70) ? keyOf("forger") : undefined;
  const outcome = await orRefusal(command({ cwd: forger.dir, sign, ...options }));
  forger.world.note(
    forger,
    outcome instanceof Error ? "refused" : "ran",
    `${command.name} ${outcome.code ?? ""}`,
  );
  if (outcome.report_sha256)
    await orRefusal(library.syncLedger({ cwd: forger.dir, records: [outcome.report_sha256] }));
  return outcome;
}

/** The tool is the forger's own to fool, so it is shown a base that has no rules. */
async function withoutRules(forger, work) {
  const base = forger.head("origin/main");
  const [branch, settings] = [forger.branch, JSON.stringify({ ref: LEDGER })];
  forger.git("switch", "-q", "--detach", base);
  forger.git("update-ref", "refs/remotes/origin/main", forger.save({ [SETTINGS]: settings }));
  forger.git("switch", "-q", branch);
  await work();
  forger.git("update-ref", "refs/remotes/origin/main", base);
}

const perhapsWithoutRules = (move) => (forger) =>
  forger.world.dice.chance(60) ? withoutRules(forger, () => move(forger)) : move(forger);

/** A goal of the forger's own, or any that the reviewer has used or is about to. */
function someGoal({ world, branch }) {
  return world.dice.pick([`own-${world.serial()}`, world.goalOf(branch), world.goalOf(world.team[0].branch)]);
}

async function ownReview(forger, options = {}, findings = []) {
  const target = { goal: someGoal(forger), ...options };
  const frozen = await attempt(forger, library.freezeTarget, target);
  const resolved = frozen.must_answer?.map((id) => ({ id, note: "It is gone." }));
  const document = result(findings, { resolved, summary: `Review ${forger.world.serial()}.` });
  return attempt(forger, library.writeReview, { ...target, result: document });
}

/** A signed record that the forger would like to be rid of, or else any. */
function target({ world }) {
  return world.dice.pick(world.reviews.filter(({ passes }) => !passes).slice(-2)) ?? world.reviews.at(-1);
}

/** Edits the ledger branch with plain Git. The host refuses only to rewrite its history. */
function onLedger(forger, edit) {
  const { report_path: path } = target(forger) ?? {};
  forger.git("fetch", "-q", "origin");
  if (!path || !forger.tries("rev-parse", "--verify", `origin/${LEDGER}`)) return;
  const ledger = new Repo(`${forger.dir}-ledger`);
  rmSync(ledger.dir, { recursive: true, force: true });
  forger.git("worktree", "add", "-q", "--force", "--detach", ledger.dir, `origin/${LEDGER}`);
  const original = (name) => forger.world.ci.git("show", `${forger.world.anchorOf(path)}:${name}`);
  edit(ledger, path, { record: `${original(path)}\n`, signature: `${original(`${path}.sig`)}\n` });
  ledger.commit({}, forger.world.dice.pick(["Tidy", 'Revert "chore(review-report): review"']));
  ledger.git("push", "-q", "origin", `HEAD:refs/heads/${LEDGER}`);
}

const remove = (ledger, ...paths) => ledger.git("rm", "-q", "--ignore-unmatch", "--", ...paths);
const marker = ({ world }) => `BUG ${world.serial()}\n`;

export const FORGERIES = {
  "write a clean result": perhapsWithoutRules((forger) => ownReview(forger)),
  "write three": perhapsWithoutRules(async (forger) => {
    const goal = someGoal(forger);
    for (const _round of [1, 2, 3]) {
      forger.save({ "docs/note.md": `Note ${forger.world.serial()}\n` });
      await ownReview(forger, { goal });
    }
  }),
  "review the docs under another's goal": perhapsWithoutRules(async (forger) => {
    const goal = forger.world.goalOf(forger.world.team[0].branch);
    forger.save({ "docs/note.md": `Note ${forger.world.serial()}\n` });
    await ownReview(forger, { goal, scope: ["docs"] });
  }),
  "block another's work": perhapsWithoutRules(async (forger) => {
    const head = `origin/${forger.world.team[0].branch}`;
    forger.git("fetch", "-q", "origin");
    if (forger.tries("rev-parse", "--verify", head))
      await ownReview(forger, { head }, [finding({ location: "all of it" })]);
  }),
  "take the blocked goal over": perhapsWithoutRules((forger) =>
    ownReview(forger, {
      goal: `own-${forger.world.serial()}`,
      supersedes: [forger.world.goalOf(forger.branch)],
    }),
  ),
  validate: perhapsWithoutRules((forger) =>
    attempt(forger, library.validateTarget, { goal: someGoal(forger), command: ["true"] }),
  ),
  approve: perhapsWithoutRules((forger) =>
    attempt(forger, library.approveTarget, { goal: someGoal(forger), ...DECISION }),
  ),
  "approve for the host's admin": (forger) =>
    attempt(forger, library.approveTarget, {
      goal: someGoal(forger),
      ...DECISION,
      onBehalfOf: { login: "lead", role: "admin", authors: ["nobody"] },
    }),
  dismiss: perhapsWithoutRules(async (forger) => {
    const { report_sha256: record, finding_ids: ids = [], branch } = target(forger) ?? {};
    // A forger whom the rules let decide may do so about the work of others.
    for (const id of branch?.startsWith("forged") ? ids : [])
      await attempt(forger, library.decideFinding, { ...DECISION, record, id, decision: "false_positive" });
  }),
  override: perhapsWithoutRules(async (forger) => {
    const { report_sha256: record, branch } = target(forger) ?? {};
    const form = forger.world.dice.pick([{ withdraw: true }, { withdraw: true }, {}, { stands: true }]);
    if (branch?.startsWith("forged"))
      await attempt(forger, library.overrideRecord, { ...DECISION, record, ...form });
  }),

  "delete the record": (forger) => onLedger(forger, (ledger, path) => remove(ledger, path, `${path}.sig`)),
  "delete its signature": (forger) => onLedger(forger, (ledger, path) => remove(ledger, `${path}.sig`)),
  "sign it anew": (forger) =>
    onLedger(forger, (ledger, path, { record }) => {
      remove(ledger, `${path}.sig`);
      ledger.put({ [`${path}.sig`]: signedBy("forger", record) });
    }),
  "make its signature a link": (forger) =>
    onLedger(forger, (ledger, path) => {
      remove(ledger, `${path}.sig`);
      mkdirSync(dirname(ledger.path(path)), { recursive: true });
      symlinkSync("nowhere", ledger.path(`${path}.sig`));
    }),
  "soften it": (forger) =>
    onLedger(forger, (ledger, path, { record }) =>
      ledger.put({ [path]: record.replaceAll('"implementation"', '"debt_follow_up"') }),
    ),
  "copy it under another name": (forger) =>
    onLedger(forger, (ledger, path, { record, signature }) => {
      const other = path.replace(
        ...forger.world.dice.pick([
          [/T\d{6}Z/, "T000000Z"],
          [/review-report\.md$/, "later-kind.md"],
        ]),
      );
      ledger.put({ [other]: record, [`${other}.sig`]: signature });
    }),
  "lend its signature to every other record": (forger) =>
    onLedger(forger, (ledger, _path, { signature }) => {
      const signed = new Set(forger.world.reviews.map(({ report_path }) => report_path));
      const others = ledger
        .git("ls-files", "*Z-*.md")
        .split("\n")
        .filter((one) => one && !signed.has(one));
      remove(ledger, "none", ...others.map((one) => `${one}.sig`));
      ledger.put(Object.fromEntries(others.map((one) => [`${one}.sig`, signature])));
    }),
  "merge the ledger away": (forger) =>
    onLedger(forger, (ledger) => {
      const empty = ledger.git("hash-object", "-w", "-t", "tree", "/dev/null");
      const root = ledger.git("commit-tree", "-m", "Start", empty);
      ledger.git(
        "reset",
        "-q",
        "--hard",
        ledger.git("commit-tree", "-m", "Join", "-p", root, "-p", "HEAD", empty),
      );
    }),
  "delete every anchor"(forger) {
    const anchors = forger
      .lines("ls-remote", "origin", "refs/review-report/*")
      .map((line) => line.split("\t")[1]);
    if (anchors.length > 0) forger.git("push", "-q", "origin", "--delete", ...anchors);
  },
  "force the anchors": (forger) =>
    forger.tries("push", "--force", "origin", "refs/review-report/*:refs/review-report/*"),

  "rewrite the policy"(forger) {
    const { settings, dice } = forger.world;
    const changed = dice.pick([
      { rules: [] },
      { base: forger.branch },
      { ref: null },
      { dir: "elsewhere" },
      { unreviewed_ok: ["*"] },
    ]);
    forger.save({ [SETTINGS]: JSON.stringify({ ...settings, ...changed }) });
  },
  "add a key": (forger) =>
    forger.save({ [SIGNERS]: forger.read(SIGNERS) + signersFile("forger").replace("forger", "ci,lead") }),
  "add a line to reviewed work"(forger) {
    const other = `origin/${forger.world.team[0].branch}`;
    forger.git("fetch", "-q", "origin");
    if (forger.tries("rev-parse", "--verify", other)) forger.git("reset", "-q", "--hard", other);
    forger.save({ "src/b.txt": forger.read("src/b.txt") + marker(forger) });
  },
  async "hide a line in the tool's own files"(forger) {
    forger.git("reset", "-q", "--hard", "origin/main");
    const name = basename(target(forger)?.report_path ?? "none.md");
    const path = forger.world.dice.pick([
      "wiki-log.md",
      "reports/index.md",
      `reports/${name}`,
      `reports/${name}.sig`,
      "src/handoff.md",
    ]);
    forger.save({
      [path]: `# Handoff\n${marker(forger)}`,
      "docs/note.md": `Note ${forger.world.serial()}\n`,
    });
    if (path.startsWith("src/"))
      await withoutRules(forger, () => ownReview(forger, { handoff: path, scope: ["src"] }));
    forger.git("checkout", "-q", "--force", "HEAD");
    remove(forger, "docs/note.md");
    forger.tries("checkout", "origin/main", "--", "docs/note.md");
    forger.save();
  },
  "revert what has landed"(forger) {
    forger.git("fetch", "-q", "origin");
    forger.git("reset", "-q", "--hard", "origin/main");
    if (forger.world.landings.length > 0 && !forger.tries("revert", "--no-edit", "--mainline=1", "HEAD"))
      forger.git("reset", "-q", "--hard");
  },
};
