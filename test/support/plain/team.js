// A team at work on a plain-data repository. A line that starts with BUG is one that an honest reviewer blocks.
import { commitFingerprint } from "../../../src/records/commit-fingerprint.js";
import { reportAuthority, resultAuthority } from "../../../src/records/encode.js";
import { deliveryLineage } from "../../../src/records/identity.js";
import { recordName } from "../../../src/records/name.js";
import { snapshotOf } from "../../../src/records/record.js";
import { FORMAT } from "../../../src/records/schema.js";
import { EMPTY_REQUEST, sealDelivery } from "../../../src/records/snapshot.js";
import { termsOf } from "../../../src/records/terms.js";
import { toStamp } from "../../../src/records/time.js";
import { SETTINGS_FILE } from "../../../src/settings/settings.js";
import { Dice } from "../dice.js";
import { isRecord } from "./clone.js";
import { Store } from "./store.js";

const FILES = ["a", "b", "c"];
const LINES = 8;
const DAY = 86_400_000;
export const WAYS = ["squash", "merge", "rebase"];

export class Team {
  store = new Store();
  branches = [];
  /** Each `{path, blob, record}`, oldest first. */
  records = [];
  ledger = {};
  count = 0;
  /** What happened, to print when a property fails. */
  log = [];

  constructor(seed) {
    this.dice = new Dice(seed);
    this.hasLedgerBranch = seed % 3 === 0;
    const text = (path) => Array.from({ length: LINES }, (_, at) => `${path} ${at}`);
    const tree = Object.fromEntries(FILES.map((path) => [path, this.store.put(text(path))]));
    this.main = [this.store.commit(tree, [], { subject: "Start" })];
  }

  note(...words) {
    this.log.push(words.join(" "));
  }

  headOf(branch) {
    return branch ? (branch.commits.at(-1) ?? branch.from) : this.main.at(-1);
  }

  linesOf(branch, path) {
    return this.store.blobs.get(this.headOf(branch).tree[path]);
  }

  /** Commits blobs by path, on a branch or straight on main. Null removes a file. */
  save(branch, files) {
    const head = this.headOf(branch);
    const tree = Object.fromEntries(Object.entries({ ...head.tree, ...files }).filter(([, id]) => id));
    const commit = this.store.commit(tree, [head.id], { subject: `Work ${++this.count}` });
    (branch?.commits ?? this.main).push(commit);
    return commit;
  }

  start() {
    const branch = {
      name: `goal-${++this.count}`,
      began: this.main.length,
      from: this.main.at(-1),
      commits: [],
    };
    this.branches.push(branch);
    this.note("start", branch.name, "at", this.main.length - 1);
    return branch;
  }

  setLine(branch, path, at, line) {
    this.note(branch?.name ?? `main ${this.main.length}`, `sets ${path}:${at + 1} to`, JSON.stringify(line));
    return this.save(branch, { [path]: this.store.put(this.linesOf(branch, path).with(at, line)) });
  }

  edit(branch, isBad = this.dice.chance(30)) {
    const { dice } = this;
    return this.setLine(
      branch,
      dice.pick(FILES),
      dice.below(LINES),
      `${isBad ? "BUG" : "edit"} ${++this.count}`,
    );
  }

  workOf(branch) {
    return this.store.diff(branch.from.tree, this.headOf(branch).tree).filter(({ path }) => !isRecord(path));
  }

  /** The marked lines that a branch adds. */
  bugsOn(branch) {
    return this.workOf(branch).flatMap(({ path, old_id, new_id }) =>
      this.store.blobs.get(new_id).flatMap((line, at) => {
        const isNew = line.startsWith("BUG") && this.store.blobs.get(old_id)?.[at].trim() !== line.trim();
        return isNew ? [{ path, at, line: line.trim(), id: line.trim().replace("BUG ", "bug-") }] : [];
      }),
    );
  }

  recordsOf({ name }) {
    return this.records.filter(({ record }) => record.subject === name);
  }

  /** `build` makes the authority block. With `isDropped`, only an anchor holds the record. */
  keep(branch, kind, snapshot, build, { isDropped, ...notes } = {}) {
    const lineage = deliveryLineage(branch.name);
    const reviewedAt = toStamp(new Date(this.store.tick()));
    const path = `reports/${recordName(`goal-${lineage.slice(0, 12)}`, reviewedAt, snapshot.snapshot_hash, kind)}`;
    const authority = build(lineage, { reviewedAt, allowedPaths: [path] });
    const annex = { format: FORMAT, manifest: snapshot.manifest, request: EMPTY_REQUEST, ...notes };
    const record = {
      ...{ kind, lineage, reviewedAt, authority, annex, result: authority.result, terms: termsOf(annex) },
      ...{ runId: authority.review_run_id, ordinal: authority.review_ordinal ?? null, allowedPaths: [path] },
      ...{ previous: this.recordsOf(branch).at(-1)?.blob ?? null, subject: branch.name, reviewer: null },
    };
    const kept = { path, blob: this.store.put(record), record, isDropped };
    this.records.push(kept);
    if (this.hasLedgerBranch && !isDropped) this.ledger[path] = kept.blob;
    else if (!isDropped) this.save(branch, { [path]: kept.blob });
    return kept;
  }

  /** Gives nothing when the branch has no work, or no review left. */
  review(branch, { isLazy = false, severity = "high", ...notes } = {}) {
    const reports = this.recordsOf(branch).filter(({ record }) => record.ordinal);
    const [ordinal, manifest] = [reports.length + 1, this.workOf(branch)];
    const isRepeat = JSON.stringify(manifest) === JSON.stringify(reports.at(-1)?.record.annex.manifest);
    if (ordinal > 3 || manifest.length === 0 || isRepeat) return null;
    const place = { locator: "repo:.", actual_base_ref: "main", fixed_point_sha: branch.from.id };
    const snapshot = sealDelivery(
      { ...place, head_identity: this.headOf(branch).id },
      manifest,
      "bounds",
      [],
    );
    const bugs = isLazy ? [] : this.bugsOn(branch);
    const findings = bugs.map(({ id, path, at }) => ({
      ...{ id, lens: "spec", severity, location: `${path}:${at + 1}`, return_route: "implementation" },
      ...{ impact: "-", evidence: "-", action: "-" },
    }));
    this.note(
      branch.name,
      `review ${ordinal}:`,
      bugs.map(({ id }) => id),
      notes.isDropped ? "(anchor only)" : "",
    );
    const content = { goal: branch.name, ordinal, snapshot, findings, validation: [] };
    const build = (lineage, placement) => reportAuthority({ ...content, lineage }, placement);
    const commits = branch.commits.map(commitFingerprint);
    return Object.assign(this.keep(branch, "review-report", snapshot, build, { commits, ...notes }), {
      bugs,
    });
  }

  /** A person dismisses the blockers of a review. */
  dismiss(branch, { blob, record, bugs }) {
    this.note(branch.name, "dismisses review", record.ordinal);
    const said = { owner: "Lead", rationale: "Wrong.", reverse_if: [], evidence: [] };
    const result = { form: "accept", record_sha256: blob, findings: bugs.map(({ id }) => id), ...said };
    const content = { kind: "override", snapshot: snapshotOf(record), result };
    const build = (lineage, placement) => resultAuthority({ ...content, lineage }, placement);
    return this.keep(branch, "override", content.snapshot, build, { decision: "false_positive" });
  }

  /** The branch's commits on top of main, or null at a conflict. */
  replayed(branch) {
    const time = this.store.tick();
    const commits = [];
    for (const commit of branch.commits) {
      const onto = commits.at(-1) ?? this.main.at(-1);
      const tree = this.store.mergeTrees(this.store.commits.get(commit.parent).tree, onto.tree, commit.tree);
      if (!tree) return null;
      commits.push(this.store.commit(tree, [onto.id], { ...commit, time }));
    }
    return commits;
  }

  rebase(branch) {
    const commits = this.replayed(branch);
    if (commits) Object.assign(branch, { from: this.main.at(-1), commits });
    if (commits) this.note(branch.name, "rebases");
  }

  /** Gives the place of the first commit that lands, or null at a conflict. A rebase is a fast-forward where it can be. */
  land(branch, way) {
    const [tip, head, start] = [this.main.at(-1), this.headOf(branch), this.main.length];
    const tree = this.store.mergeTrees(branch.from.tree, tip.tree, head.tree);
    const parents = way === "merge" ? [tip.id, head.id] : [tip.id];
    const inSeries = () =>
      branch.from === tip && this.dice.chance(50) ? branch.commits : this.replayed(branch);
    const commits =
      tree && (way === "rebase" ? inSeries() : [this.store.commit(tree, parents, { subject: branch.name })]);
    if (!commits) return null;
    this.main.push(...commits);
    this.branches.splice(this.branches.indexOf(branch), 1);
    this.note(branch.name, "lands by", way, `at ${start} to ${this.main.length - 1}`);
    return start;
  }

  /** One thing that anybody might do, but landing a branch. */
  move() {
    const { dice } = this;
    const branch = (dice.chance(80) && dice.pick(this.branches)) || this.start();
    const moves = [
      () => this.edit(branch),
      () => this.edit(branch) && this.review(branch),
      () => this.edit(branch) && this.edit(branch) && this.review(branch),
      () => this.review(branch, { isLazy: dice.chance(30), isDropped: dice.chance(20) }),
      () => this.fix(branch) && this.review(branch),
      () => this.copy(branch),
      () => this.gather(),
      () => this.rebase(branch),
      () => this.edit(null, false),
      () => this.store.tick(dice.below(200) * DAY),
      () => this.revert(),
      () => this.changeSettings(),
    ];
    dice.pick(moves)();
  }

  fix(branch) {
    for (const { path, at } of this.bugsOn(branch)) this.setLine(branch, path, at, `fixed ${++this.count}`);
    return true;
  }

  /** Another goal takes a branch's work, perhaps with some white space, and gets a reviewer who finds nothing. */
  copy(original) {
    const tip = this.main.at(-1).tree;
    const work = this.workOf(original).map(({ path, old_id, new_id }) => [
      path,
      this.store.merge(old_id, tip[path], new_id),
    ]);
    if (work.length === 0 || work.some(([path, id]) => !id || id === tip[path])) return;
    const branch = this.start();
    this.note(branch.name, "copies", original.name);
    this.save(branch, Object.fromEntries(work));
    const [[path]] = work;
    const at = this.dice.below(LINES);
    if (this.dice.chance(60)) this.setLine(branch, path, at, `${this.linesOf(branch, path)[at]} `);
    this.review(branch, { isLazy: true });
  }

  /** A branch like `develop`, into which several reviewed ones are squashed. It has no review of its own. */
  gather() {
    const parts = Array.from({ length: 3 + this.dice.below(2) }, () => this.start());
    const branch = this.start();
    for (const part of parts) {
      this.edit(part, this.dice.chance(10));
      this.review(part);
      const tree = this.store.mergeTrees(part.from.tree, this.headOf(branch).tree, this.headOf(part).tree);
      if (!tree) continue;
      this.save(branch, tree);
      this.branches.splice(this.branches.indexOf(part), 1);
      this.note(branch.name, "takes in", part.name);
    }
  }

  /** A reviewed branch that undoes the newest change on main. */
  revert() {
    const undone = this.main
      .slice(1)
      .map((commit) => this.store.changesOf(commit).filter(({ path }) => FILES.includes(path)));
    const changes = undone.findLast(({ length }) => length > 0);
    if (!changes) return;
    const branch = this.start();
    this.note(branch.name, "reverts");
    this.save(branch, Object.fromEntries(changes.map(({ path, old_id }) => [path, old_id])));
    this.review(branch);
  }

  changeSettings() {
    const settings = JSON.stringify(
      this.dice.pick([{}, { unreviewed_ok: ["c"] }, { blocking_severity: "low" }]),
    );
    this.note(`main ${this.main.length} sets`, settings);
    this.save(null, { [SETTINGS_FILE]: this.store.put([settings]) });
  }
}
