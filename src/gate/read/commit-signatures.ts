import type { CommitChanges, Signature } from "../../git/history.js";
import { walkHistory } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import type { RecordFile, RecordFileSet, StoredRecord } from "../../ledger/read/store.js";
import { beyondAllowedPaths, signaturesOf, signersFile } from "../../ledger/read/vouching.js";
import { isCopySubject } from "../../ledger/subjects.js";
import { layoutOf } from "../../records/registry.js";
import type { Policy } from "../../settings/policy.js";
import { inBackground } from "../../util/errors.js";
import { addTo, remember } from "../../util/groups.js";

const UNSIGNED: Signature = { status: "none", signer: null };

/** A commit that added a record, and all that it changed. */
interface Addition {
  commit: string;
  path: string;
  changed: string[];
}

/** By blob, the commits in `history` that add a file named like one of these records. */
async function additionsIn(
  repo: Repository,
  files: readonly RecordFile[],
  history: readonly string[],
): Promise<Map<string, Addition[]>> {
  const tops = new Set(files.map(({ path }) => path.split("/", 1)[0] ?? ""));
  const additions = new Map<string, Addition[]>();
  const note = ({ id: commit, parents, subject, changes }: CommitChanges): void => {
    const changed = changes.map(({ path }) => path);
    for (const { path, new_id } of parents.length > 1 || isCopySubject(subject) ? [] : changes)
      if (layoutOf(path).read(path)) addTo(additions, new_id, { commit, path, changed });
  };
  const folders = [...tops].filter((name) => !name.includes("\n"));
  await walkHistory(repo, history, note, folders);
  return additions;
}

/** The commits that added a record and nothing beyond its own files. */
function writersAmong(additions: readonly Addition[], { record }: StoredRecord): string[] {
  return additions.flatMap(({ commit, path, changed }) =>
    record && beyondAllowedPaths(changed, path, record.allowedPaths).length === 0 ? [commit] : [],
  );
}

/** Verifies records' signatures, each once for a list of signers, since that costs a process. */
export class RecordSignatures {
  private readonly bySigners = new Map<
    string | null,
    { file: string | null; known: Map<string, Promise<Signature>> }
  >();
  private additions: Promise<Map<string, Addition[]>> | undefined;

  /** `history` is where the writers' commits may be. It is walked once at most. */
  constructor(
    private readonly repo: Repository,
    private readonly index: RecordFileSet,
    private readonly history: readonly string[],
  ) {}

  /** By SHA-256. */
  async of(records: readonly StoredRecord[], policy: Policy): Promise<Map<string, Signature>> {
    const key = policy.settings.allowed_signers && `signers ${policy.signers}`;
    const { file, known } = remember(this.bySigners, key, () => ({
      file: signersFile(this.repo, policy),
      known: new Map(),
    }));
    const mayBeSigned = records.filter(
      ({ anchors }) => file !== null || anchors.length === 0 || anchors.some(({ isSigned }) => isSigned),
    );
    const fresh = mayBeSigned.filter(({ sha256, path }) => !known.has(sha256 + path));
    const verifying = inBackground(this.verify(fresh, file));
    for (const [at, { sha256, path }] of fresh.entries())
      known.set(sha256 + path, inBackground(verifying.then((found) => found[at] ?? UNSIGNED)));

    const signatures = new Map<string, Signature>();
    for (const { sha256, path } of mayBeSigned) {
      const signature: Signature = await known.get(sha256 + path);
      // The same bytes can be here under two names.
      if (signature.status !== "none" && signatures.get(sha256)?.status !== "good")
        signatures.set(sha256, signature);
    }
    return signatures;
  }

  private async verify(records: readonly StoredRecord[], signers: string | null): Promise<Signature[]> {
    const { repo } = this;
    const anchors = records.map((record) => record.anchors.map(({ commit }) => commit));
    const found = await signaturesOf(repo, anchors, signers);
    // A clone that lacks the anchors may still have the writers' commits.
    const isUnproven = (record: StoredRecord, at: number): boolean =>
      found[at]?.status !== "good" && (signers !== null || record.anchors.length === 0);
    if (!records.some(isUnproven)) return found;

    this.additions ??= additionsIn(repo, this.index.files(), this.history);
    const additions = await this.additions;
    const writers = records.map((record, at) =>
      isUnproven(record, at) ? writersAmong(additions.get(record.blob) ?? [], record) : [],
    );
    const ofWriters = await signaturesOf(repo, writers, signers);
    return ofWriters.map((signature, at) =>
      signature.status === "none" ? (found[at] ?? UNSIGNED) : signature,
    );
  }
}
