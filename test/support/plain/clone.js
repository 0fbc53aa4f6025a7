// What one clone of a plain-data repository can see, put before the real gate and the real search of history.

import { Evidence } from "../../../src/gate/evidence/evidence.js";
import { Gate } from "../../../src/gate/gate.js";
import { MainLine } from "../../../src/gate/history/main-line.js";
import { withRevert } from "../../../src/gate/history/reverts.js";
import { HistorySearch } from "../../../src/gate/history/search.js";
import { BASE_TIP, HEAD_TIP, proposedChange } from "../../../src/gate/proposal.js";
import { gatePasses } from "../../../src/gate/rules/gate-answer.js";
import { assembleLineage } from "../../../src/ledger/lineage.js";
import { addFormerVersions, damageWarnings } from "../../../src/ledger/read/first-bytes.js";
import { RecordFileSet } from "../../../src/ledger/read/store.js";
import { commitFingerprint } from "../../../src/records/commit-fingerprint.js";
import { outlineOf } from "../../../src/records/outline.js";
import { beforeMerge, policyOf } from "../../../src/settings/policy.js";
import { DEFAULT_SETTINGS, SETTINGS_FILE } from "../../../src/settings/settings.js";

const LEDGER = "refs/remotes/origin/ledger";
export const isRecord = (path) => path.startsWith("reports/");

export class PlainClone {
  /**
   * With `anchors`, it has every record's anchor. A `branch` is looked at as a pull request.
   * `beyond` has the ids of the commits that were made on top of main's last one.
   */
  constructor(team, { anchors, branch, beyond = new Set() }) {
    Object.assign(this, { team, store: team.store, anchors, branch, main: [...team.main] });
    const { store, main } = this;
    const lines = branch
      ? { [HEAD_TIP]: [...main.slice(0, main.indexOf(branch.from) + 1), ...branch.commits], [BASE_TIP]: main }
      : { [HEAD_TIP]: main };
    const index = new RecordFileSet();
    const add = (path, id) => index.add({ path, mode: "100644", id });
    const trees = [
      ...Object.entries(lines).map(([ref, line]) => [ref, line.at(-1).tree]),
      [LEDGER, team.ledger],
    ];
    for (const [ref, tree] of trees)
      for (const file of Object.entries(tree).flatMap(([path, id]) => add(path, id) ?? []))
        file.tips = [...file.tips, ref];
    for (const { path, blob, anchor = { remote: "origin" } } of anchors ? team.records : [])
      add(path, blob).anchors = [anchor];
    for (const [ref, line] of Object.entries(lines)) {
      const edits = line
        .flatMap((commit) => store.changesOf(commit))
        .filter((one) => isRecord(one.path) && one.old_mode !== "000000");
      addFormerVersions(
        index,
        edits.map(({ path, old_id, new_id }) => ({
          path,
          before: old_id,
          after: store.blobs.has(new_id) ? new_id : null,
          refs: [ref],
        })),
      );
    }
    for (const file of index.files())
      file.indexed = { sha256: file.blob, outline: outlineOf(store.blobs.get(file.blob)) };

    const goals = index.byLineage();
    const stored = (file) => ({
      ...file,
      sha256: file.blob,
      record: store.blobs.get(file.blob),
      fault: null,
    });
    this.groups = new Map([...goals].map(([goal, files]) => [goal, files.map(stored)]));
    this.gate = new Gate(new Evidence(goals), {
      texts: { read: async (ids) => ids.map((id) => store.textOf(id)) },
      load: async (wanted) => [...wanted].map((goal) => this.groups.get(goal)).filter(Boolean),
      commitSignatures: async () => new Map(),
      inspect: async ({ landed }) => ({
        toolFiles: new Set(),
        signatureBlobs: new Set(),
        commits: (landed ? main.slice(landed.span[0], landed.span[1] + 1) : (branch?.commits ?? [])).map(
          (commit) => ({
            author: commit.author,
            changes: store.changesOf(commit),
          }),
        ),
        recordIn: (_path, id) => store.blobs.get(id),
      }),
      namesOf: async (_change, path) => [path],
      settle: async (change, work) => work(store.factsOf(change)),
    });
    const diffs = main.map((commit) => store.changesOf(commit));
    this.line = new MainLine(main, diffs, { start: "", tip: HEAD_TIP, beyond }, isRecord);
  }

  policyAt(commit) {
    const [typed = "{}"] = this.store.blobs.get(commit?.tree[SETTINGS_FILE]) ?? [];
    return policyOf({ ...DEFAULT_SETTINGS, ...JSON.parse(typed) });
  }

  policyBefore(place) {
    return this.policyAt(this.main[place - 1]);
  }

  /** `how` is `judge`, or `judgeByAll`, and `options` are its own. */
  async check(how = "judge", options = undefined) {
    const { branch, store, main, team } = this;
    const head = branch.commits.at(-1);
    const own = branch.commits
      .flatMap((commit) => store.changesOf(commit))
      .filter(({ path }) => isRecord(path));
    const change = proposedChange({
      from: branch.from.id,
      head: head.id,
      changes: store.diff(branch.from.tree, head.tree),
      fingerprints: new Set(branch.commits.flatMap((commit) => [commit.id, commitFingerprint(commit)])),
      base: main.at(-1).id,
      branch: branch.name,
      keepsRecords: !team.hasLedgerBranch,
      touched: new Set(own.map(({ new_id }) => new_id)),
      lasting: [LEDGER],
      pushing: new Set(),
    });
    const policy = beforeMerge(this.policyAt(main.at(-1)));
    const judged = await this.gate[how](change, policy, options);
    if (gatePasses(judged.answer)) return judged;
    const past = new PlainClone(
      { ...team, main: main.slice(0, main.indexOf(branch.from) + 1) },
      { anchors: this.anchors },
    );
    const commits = branch.commits.map((commit) => store.changesOf(commit));
    return withRevert(
      judged,
      { change, policy, commits },
      { line: past.line, reverts: past.search().reverts },
    );
  }

  search() {
    return new HistorySearch(this.gate, this.line, (place) => this.policyBefore(place), false);
  }

  /** By `place path`, the status of each step of a source file from `start` on. */
  async steps(start = 1) {
    const search = this.search();
    const steps = {};
    for (let place = start; place < this.main.length; place++)
      for (const { path, status, isUndone } of (await search.verdictOn(place)).files)
        if (!isRecord(path)) steps[`${place} ${path}`] = isUndone ? "undone" : status;
    return steps;
  }

  damage() {
    return [...this.groups.values()].flatMap((group) => damageWarnings(assembleLineage(group)));
  }
}
