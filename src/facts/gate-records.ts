import { type CommitChanges, type Signature, walkHistory } from "../git/history.js";
import type { Repository } from "../git/repository.js";
import { assembleLineage, type Lineage, type Member } from "../ledger/lineage.js";
import type { StoredRecord } from "../ledger/read/store.js";
import { beyondFootprint, signaturesOf } from "../ledger/read/vouching.js";
import { layoutOf } from "../record/storage.js";
import { appendTo } from "../support/groups.js";
import type { RecordGroup, RecordShelf } from "./record-shelf.js";

export const HEAD_TIP = "the head";

const UNSIGNED: Signature = { status: "none", signer: null };

/** A commit that added a record, and all that it changed. */
interface Addition {
  commit: string;
  path: string;
  changed: string[];
}

/** By blob, the commits in `history` that add a file named like one of the shelf's records. */
async function additionsIn(
  repo: Repository,
  { files }: RecordShelf,
  history: readonly string[],
): Promise<Map<string, Addition[]>> {
  const tops = new Set<string>();
  for (const group of files.values()) for (const { path } of group) tops.add(path.split("/", 1)[0] ?? "");
  const additions = new Map<string, Addition[]>();
  const note = ({ id: commit, parents, changes }: CommitChanges): void => {
    const changed = changes.map(({ path }) => path);
    for (const { path, new_id } of parents.length > 1 ? [] : changes)
      if (layoutOf(path).read(path)) appendTo(additions, new_id, { commit, path, changed });
  };
  const folders = [...tops].filter((name) => !name.includes("\n"));
  await walkHistory(repo, history, note, folders);
  return additions;
}

/** The records that a gate may rest on, and their signatures. */
export class GateRecords {
  private readonly signatures = new Map<string, Signature>();
  private readonly verifying = new Map<string, Promise<void>>();
  private readonly assembled = new WeakMap<RecordGroup, Lineage>();

  private constructor(
    private readonly repo: Repository,
    private readonly additions: () => Promise<Map<string, Addition[]>>,
  ) {}

  /** `history` is where the writers' commits may be. It is walked once at most. */
  static of(repo: Repository, shelf: RecordShelf, history: readonly string[]): GateRecords {
    let walked: Promise<Map<string, Addition[]>> | undefined;
    return new GateRecords(repo, () => {
      walked ??= additionsIn(repo, shelf, history);
      return walked;
    });
  }

  /** With `signedOnly`, a record whose signature has been looked at and found wanting is as good as absent. */
  lineageOf(group: RecordGroup, signedOnly: boolean): Lineage {
    const counts = ({ sha256 }: StoredRecord): boolean =>
      (this.signatures.get(sha256)?.status ?? "good") === "good";
    const counted = signedOnly ? group.filter(counts) : group;
    const known = counted.length === group.length && this.assembled.get(group);
    if (known) return known;
    const lineage = assembleLineage(counted.map((stored) => ({ ...stored })));
    if (counted.length === group.length) this.assembled.set(group, lineage);
    return lineage;
  }

  /** The same records, for other allowed signers. */
  withoutSignatures(): GateRecords {
    return new GateRecords(this.repo, this.additions);
  }

  /** No gate may be judging meanwhile. */
  forget(): void {
    this.signatures.clear();
  }

  signatureOf(sha256: string): Signature {
    return this.signatures.get(sha256) ?? UNSIGNED;
  }

  /** Verifies the signatures of these lineages' records, which costs a process each. */
  async verify(lineages: readonly Lineage[], allowedSigners: string | null): Promise<void> {
    const mayBeSigned = ({ anchors }: Member): boolean =>
      allowedSigners !== null || anchors.length === 0 || anchors.some(({ isSigned }) => isSigned);
    const members = lineages
      .flatMap(({ members }) => members)
      .filter((member) => mayBeSigned(member) && !this.signatures.has(member.sha256));
    if (members.length === 0) return;
    const fresh = members.filter(({ sha256 }) => !this.verifying.has(sha256));
    const learning = this.learn(fresh, allowedSigners);
    for (const { sha256 } of fresh) this.verifying.set(sha256, learning);
    await Promise.all(new Set(members.map(({ sha256 }) => this.verifying.get(sha256))));
  }

  private async learn(members: readonly Member[], allowedSigners: string | null): Promise<void> {
    const { repo } = this;
    const anchors = members.map((member) => member.anchors.map(({ commit }) => commit));
    const found = await signaturesOf(repo, anchors, allowedSigners);

    // A clone that lacks the anchors may still have the writers' commits.
    const isUnproven = (member: Member, index: number): boolean =>
      found[index]?.status !== "good" && (allowedSigners !== null || member.anchors.length === 0);
    if (members.some(isUnproven)) {
      const additions = await this.additions();
      const writers = members.map((member, index) =>
        isUnproven(member, index) ? writersAmong(additions.get(member.blob) ?? [], member) : [],
      );
      for (const [index, signature] of (await signaturesOf(repo, writers, allowedSigners)).entries())
        if (signature.status !== "none") found[index] = signature;
    }
    for (const [index, { sha256 }] of members.entries()) {
      const signature = found[index] ?? UNSIGNED;
      // The same bytes can be here under two names.
      if (signature.status !== "none" || !this.signatures.has(sha256))
        this.signatures.set(sha256, signature.status === "none" ? UNSIGNED : signature);
      this.verifying.delete(sha256);
    }
  }
}

/** The commits that added a record and nothing beyond its own files. */
function writersAmong(additions: readonly Addition[], { record }: Member): string[] {
  return additions.flatMap(({ commit, path, changed }) =>
    record && beyondFootprint(changed, path, record.envelope).length === 0 ? [commit] : [],
  );
}
