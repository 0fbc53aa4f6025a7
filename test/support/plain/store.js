// A repository as plain data. A merge goes line by line and needs no diff, so one that meets a new length is a conflict.

import { exactMatch, mayBeMergeOf } from "../../../src/gate/matching/chain.js";
import { bringsLines } from "../../../src/gate/matching/edit.js";
import { NO_FACTS } from "../../../src/gate/read/git-facts.js";
import { sha256 } from "../../../src/records/identity.js";
import { withoutSpace } from "../../../src/util/text.js";

const NONE = "0".repeat(40);

export class Store {
  /** By blob: a file's lines, or a record. */
  blobs = new Map();
  commits = new Map();
  /** In milliseconds. */
  clock = Date.UTC(2026, 0, 1);

  tick(milliseconds = 60_000) {
    this.clock += milliseconds;
    return this.clock;
  }

  put(content) {
    const id = sha256(JSON.stringify(content)).slice(0, 40);
    this.blobs.set(id, content);
    return id;
  }

  /** A tree is `{path: blob}`. */
  commit(tree, parents, { subject, written = this.tick(), time = written }) {
    const id = sha256(`commit ${this.commits.size}`).slice(0, 40);
    const commit = {
      id,
      tree,
      parents,
      parent: parents[0] ?? null,
      subject,
      author: "Dev <d@x>",
      written,
      time,
    };
    this.commits.set(id, commit);
    return commit;
  }

  diff(before = {}, after = {}) {
    const paths = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
    return paths
      .filter((path) => before[path] !== after[path])
      .map((path) => ({
        path,
        old_mode: before[path] ? "100644" : "000000",
        new_mode: after[path] ? "100644" : "000000",
        old_id: before[path] ?? NONE,
        new_id: after[path] ?? NONE,
      }));
  }

  changesOf({ parent, tree }) {
    return this.diff(this.commits.get(parent)?.tree, tree);
  }

  /** The blob with both sides' edits, or null at a conflict. */
  merge(base, ours, theirs) {
    if (ours === base || ours === theirs) return theirs;
    if (theirs === base) return ours;
    const [origin, own, other] = [base, ours, theirs].map((id) => this.blobs.get(id));
    if (![origin, own, other].every(Array.isArray)) return null;
    if (own.length !== origin.length || other.length !== origin.length) return null;
    const pick = (line, at) =>
      own[at] === line ? other[at] : [line, own[at]].includes(other[at]) ? own[at] : null;
    const lines = origin.map(pick);
    return lines.includes(null) ? null : this.put(lines);
  }

  mergeTrees(base, ours, theirs) {
    const merged = { ...ours };
    for (const { path } of this.diff(base, theirs)) {
      merged[path] = this.merge(base[path], ours[path], theirs[path]);
      if (merged[path] === null) return null;
      if (merged[path] === undefined) delete merged[path];
    }
    return merged;
  }

  textOf(id) {
    const lines = this.blobs.get(id);
    return Array.isArray(lines) ? Buffer.from(`${lines.join("\n")}\n`) : null;
  }

  /** Tries every order of the entries. */
  carried(shipped, entries) {
    if (!mayBeMergeOf(shipped, entries)) return exactMatch(shipped, entries);
    const chains = new Map([[shipped.old_id, []]]);
    for (const [state, chain] of chains)
      for (const entry of entries.filter((one) => !chain.includes(one))) {
        const next = this.merge(entry.change.old_id, state, entry.change.new_id);
        if (next && !chains.has(next)) chains.set(next, [...chain, entry]);
      }
    const chain = chains.get(shipped.new_id);
    return chain ? { how: "carried", chain } : null;
  }

  factsOf(change) {
    const sides = ({ old_id, new_id }) => ({
      from: this.textOf(old_id) ?? Buffer.alloc(0),
      to: this.textOf(new_id),
    });
    const hasLanded = (file) => change.isInBase(file) || (change.landed !== undefined && change.brings(file));
    return {
      ...NO_FACTS,
      hasLanded,
      carried: (shipped, entries) => ({ match: this.carried(shipped, entries), limit: null }),
      bringsLines: (reviewed, cited, other) => bringsLines(sides(reviewed), cited, sides(other)),
      differInSpaceOnly: (one, other) => withoutSpace(this.textOf(one)) === withoutSpace(this.textOf(other)),
      holds: (blob, { old_id, new_id }) => {
        const merged = this.merge(old_id, blob, new_id);
        return merged ? merged === blob : null;
      },
      surelyHolds: (blob, { old_id, new_id }) => this.merge(old_id, blob, new_id) === blob,
      fileAt: (head, path) => {
        const id = this.commits.get(head).tree[path];
        return id ? { path, mode: "100644", id } : null;
      },
    };
  }
}
