// A history told step by step, on plain data. It notes what each step says, and leaves every verdict to the gate.
import { commitFingerprint } from "../../../src/records/commit-fingerprint.js";
import { reportFindings, snapshotOf } from "../../../src/records/record.js";
import { sealDelivery } from "../../../src/records/snapshot.js";
import { SETTINGS_FILE } from "../../../src/settings/settings.js";
import { fileName } from "../../../src/util/paths.js";
import { finding } from "../repo.js";
import { isRecord, PlainClone } from "./clone.js";
import { makeRecord } from "./records.js";
import { Store } from "./store.js";

export const [A, B] = ["src/a.js", "src/b.js"];
export const BAD = finding({ id: "bad", severity: "high", location: `${A}:2` });

export function textOf(name, lines = 30) {
  return Array.from({ length: lines }, (_, at) => `${name} line ${at + 1}\n`).join("");
}

const linkTo = ({ record, blob }) => ({ goal: record.subject, record: blob });

export class Scenario {
  store = new Store();
  /** By branch or tag, its commit. */
  refs = new Map();
  current = "main";
  /** Each `{path, blob, record, anchor}`, oldest first. */
  records = [];
  /** The tree of the ledger branch. */
  ledger = {};

  /** `main` at the tag v1, with two source files of 30 lines. */
  constructor(settings = {}, files = {}) {
    this.hasLedgerBranch = Boolean(settings.ref);
    this.commit({ [A]: textOf("a"), [B]: textOf("b"), [SETTINGS_FILE]: JSON.stringify(settings), ...files });
    this.tag("v1");
  }

  /** The commit of a branch or a tag. A commit stands for itself. */
  at(ref = this.current) {
    const commit = this.refs.get(ref) ?? this.store.commits.get(ref.id);
    if (!commit) throw new Error(`The scenario has no ${ref}.`);
    return commit;
  }

  tag(name) {
    this.refs.set(name, this.at());
    return this;
  }

  branch(name, from = "main") {
    this.refs.set(name, this.at(from));
    return this.switch(name);
  }

  switch(name) {
    this.current = name;
    return this;
  }

  /** Drops the branch's newest commit. */
  dropCommit() {
    this.refs.set(this.current, this.store.commits.get(this.at().parent));
  }

  read(path) {
    return String(this.store.textOf(this.at().tree[path]));
  }

  advance(tree, parents, details = {}) {
    const subject = `Change ${this.store.commits.size}`;
    const ids = parents.map(({ id }) => id);
    const commit = this.store.commit(tree, ids, { subject, ...details });
    this.refs.set(this.current, commit);
    return commit;
  }

  /** Each file is a text, or `{line: text}` to rewrite lines that are counted from 1, or null to remove it. */
  treeWith(tree, files) {
    const linesOf = (path, content) =>
      typeof content === "string"
        ? content.replace(/\n$/, "").split("\n")
        : this.store.blobs.get(tree[path]).map((line, at) => content[at + 1] ?? line);
    const changed = { ...tree };
    for (const [path, content] of Object.entries(files)) {
      if (content === null) delete changed[path];
      else changed[path] = this.store.put(linesOf(path, content));
    }
    return changed;
  }

  commit(files) {
    const head = this.refs.get(this.current);
    return this.advance(this.treeWith(head?.tree, files), head ? [head] : []);
  }

  /** The first-parent line, oldest first. */
  lineTo(ref) {
    const line = [this.at(ref)];
    while (line[0].parent) line.unshift(this.store.commits.get(line[0].parent));
    return line;
  }

  /** A commit and all before it, oldest first. */
  historyOf(ref) {
    const ids = new Set([this.at(ref).id]);
    for (const id of ids) for (const parent of this.store.commits.get(id).parents) ids.add(parent);
    return [...this.store.commits.values()].filter(({ id }) => ids.has(id));
  }

  /** Where `head` left `base`, and its commits since. */
  range(base, head = this.current) {
    const inBase = new Set(this.historyOf(base));
    const all = this.historyOf(head);
    return { from: all.findLast((one) => inBase.has(one)), commits: all.filter((one) => !inBase.has(one)) };
  }

  merged(base, ours, theirs) {
    const tree = this.store.mergeTrees(base.tree, ours.tree, theirs.tree);
    if (!tree) throw new Error("That is a conflict, which only real Git can play.");
    return tree;
  }

  /** Merges a branch into the current one. `more` has files that the merge itself changes. */
  merge(name, way = "merge", more = {}) {
    const [ours, theirs] = [this.at(), this.at(name)];
    const { from, commits } = this.range(ours, theirs);
    if (way === "fast-forward") {
      if (from !== ours) throw new Error(`${name} is no fast-forward.`);
      this.refs.set(this.current, theirs);
    } else if (way === "rebase") {
      const time = this.store.tick();
      for (const commit of commits) {
        const tree = this.merged(this.store.commits.get(commit.parent), this.at(), commit);
        this.advance(tree, [this.at()], { ...commit, time });
      }
    } else {
      const parents = { merge: [ours, theirs], squash: [ours] }[way];
      this.advance(this.treeWith(this.merged(from, ours, theirs), more), parents);
    }
    return this.at();
  }

  /** Lands a branch on main by `squash`, `merge`, `rebase` or `fast-forward`, and stays on main. */
  land(name, way = "squash", more = {}) {
    return this.switch("main").merge(name, way, more);
  }

  /** A clean review of these files on a branch of its own, which is then squashed. */
  deliver(goal, files) {
    this.branch(goal).review(files, [], { goal });
    return this.land(goal);
  }

  recordsOf(goal, kind) {
    return this.records.filter(({ record }) => record.subject === goal && (!kind || record.kind === kind));
  }

  keep(draft) {
    const kept = makeRecord({ ...draft, time: this.store.tick() });
    this.store.blobs.set(kept.blob, kept.record);
    const retainedRef = this.hasLedgerBranch ? "ledger" : this.current;
    this.records.push({ ...kept, anchor: { remote: null, retainedRef } });
    if (this.hasLedgerBranch) this.ledger[kept.path] = kept.blob;
    else this.advance({ ...this.at().tree, [kept.path]: kept.blob }, [this.at()]);
    return kept;
  }

  /** What a record of the branch as it is now has seen. */
  target(base, scope = []) {
    const { from, commits } = this.range(base);
    const isSeen = ({ path }) => !isRecord(path) && (scope.length === 0 || scope.includes(path));
    const manifest = this.store.diff(from.tree, this.at().tree).filter(isSeen);
    const name = base.id ?? base;
    const place = { locator: "repo:.", actual_base_ref: name, fixed_point_sha: from.id };
    return {
      snapshot: sealDelivery({ ...place, head_identity: this.at().id }, manifest, "bounds", []),
      request: { base: base === "main" ? null : name, scope },
      commits: commits.map(commitFingerprint),
    };
  }

  /**
   * Commits the files, if any, and keeps a review. What `write` would work out is told here: `inherits` has the reports
   * whose blockers it was shown, and `unchanged` those whose findings it repeats on the same lines.
   */
  review(files, findings = [], { goal = "g", base = "main", scope, inherits = [], unchanged = [] } = {}) {
    if (files) this.commit(files);
    const { commits, ...target } = this.target(base, scope);
    const reports = this.recordsOf(goal, "review-report");
    const repeated = ({ record, blob }) => reportFindings(record).map(({ id }) => ({ id, record: blob }));
    const notes = { commits, inherits: inherits.map(linkTo), unchanged: unchanged.flatMap(repeated) };
    const [ordinal, previous] = [reports.length + 1, reports.at(-1)];
    return this.keep({ kind: "review-report", goal, ...target, ordinal, previous, findings, notes });
  }

  /** `over` has the other goals' reports whose blockers it lifts. */
  approve({ goal = "g", over = [], rationale = "Fine." } = {}) {
    const { commits, ...target } = this.target("main");
    const result = { owner: "Tech lead", rationale };
    const notes = { commits, follows: over.map(linkTo) };
    return this.keep({
      kind: "approval",
      goal,
      ...target,
      previous: this.recordsOf(goal).at(-1),
      result,
      notes,
    });
  }

  override({ path, blob, record }, said, notes = {}) {
    const goal = record.subject;
    const verdict = reportFindings(record).length > 0 ? "blocked" : "clean";
    const about = {
      record_sha256: blob,
      record_name: fileName(path),
      review_ordinal: record.ordinal,
      verdict,
    };
    const result = { ...about, owner: "Tech lead", reverse_if: [], evidence: [], ...said };
    const target = { snapshot: snapshotOf(record), request: record.terms.request };
    return this.keep({
      kind: "override",
      goal,
      ...target,
      previous: this.recordsOf(goal).at(-1),
      result,
      notes,
    });
  }

  dismiss(report, id, rationale = "Meant.") {
    return this.override(
      report,
      { form: "accept", findings: [id], rationale },
      { decision: "false_positive" },
    );
  }

  withdraw(report) {
    return this.override(report, { form: "withdraw", findings: [], rationale: "The risk is known." });
  }

  /** The history up to `tip`, as the author's clone has it, or with `anchors: false` as a plain clone does. */
  cloneAt(tip, { anchors = true, branch } = {}) {
    const { store, ledger, records, hasLedgerBranch } = this;
    const main = this.lineTo(tip);
    const isLater = (commit) => commit !== main.at(-1) && this.historyOf(commit).includes(main.at(-1));
    const beyond = new Set(
      this.historyOf(this.current)
        .filter(isLater)
        .map(({ id }) => id),
    );
    return new PlainClone({ store, main, ledger, records, hasLedgerBranch }, { anchors, branch, beyond });
  }
}

/** The goal `first` is blocked at line 2, on a branch that is never merged. */
export function withBlockedBranch(settings) {
  const repo = new Scenario(settings).branch("first");
  return { repo, report: repo.review({ [A]: { 2: "bad" } }, [BAD], { goal: "first" }) };
}
