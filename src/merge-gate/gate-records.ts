import { beyondFootprint } from "../audit/commits.js";
import { signaturesOf } from "../audit/signatures.js";
import type { FileChange } from "../git/diff.js";
import { type Signature, walkHistory } from "../git/history.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import { assembleLineage, type Lineage } from "../ledger/lineage.js";
import { indexLedger, ledgerTips } from "../ledger/read/find.js";
import { type RecordFile, readGroups, type StoredRecord } from "../ledger/read/store.js";
import { ANNEX_FENCE } from "../record/encode.js";
import type { Settings } from "../settings/settings.js";

const HEAD_TIP = "the head";

const SCOPE_START = Buffer.from('"inclusive_scope":');
const SCOPE_END = Buffer.from('],"canonical_patch_hash"');

/** A first look that spares decoding most of a ledger. Whatever it cannot tell, it lets through. */
function mayConcern(bytes: Buffer, paths: ReadonlySet<string>): boolean {
  const start = bytes.indexOf(SCOPE_START);
  const end = bytes.indexOf(SCOPE_END, start);
  try {
    return (JSON.parse(bytes.toString("utf8", start + SCOPE_START.length, end + 1)) as string[]).some(
      (path) => paths.has(path),
    );
  } catch {
    return !bytes.includes('"kind":"standalone-artifact"');
  }
}

const NEW_ID = '"new_id":"';

function holdsAny(bytes: Buffer, ids: ReadonlySet<string>): boolean {
  const annex = bytes.toString("latin1", Math.max(bytes.lastIndexOf(ANNEX_FENCE), 0));
  for (let at = annex.indexOf(NEW_ID); at >= 0; at = annex.indexOf(NEW_ID, at + 1)) {
    if (ids.has(annex.slice(at + NEW_ID.length, annex.indexOf('"', at + NEW_ID.length)))) return true;
  }
  return false;
}

/** A record that the head holds, and that the change did not add. With a ledger branch the head holds none. */
export function isMergedBefore(
  { ref }: Settings,
  { path, tips }: RecordFile,
  changed: ReadonlySet<string>,
): boolean {
  return ref === null && tips.includes(HEAD_TIP) && !changed.has(path);
}

/** The lineages that a gate may rest on: those in the head's tree, the ledger ref and the anchors that concern some changed file. */
export class GateRecords {
  private readonly signatures = new Map<string, Signature>();

  private constructor(
    private readonly ledger: Ledger,
    private readonly groups: StoredRecord[][],
    private readonly history: readonly string[],
  ) {}

  /** `outside` is a commit whose history holds no writer's commit that matters. */
  static async gather(
    ledger: Ledger,
    head: string,
    changes: readonly FileChange[],
    outside: string | null,
  ): Promise<GateRecords> {
    const { repo, settings } = ledger;
    // Neither the branch that happens to be checked out nor its upstream is evidence.
    const ledgerRefs = settings.ref ? await ledgerTips({ ...ledger, branch: settings.ref }) : [];
    const index = await indexLedger(
      ledger,
      [{ ref: HEAD_TIP, commit: head }, ...ledgerRefs],
      anchorsBeingPushed(),
    );
    const paths = new Set(changes.map(({ path }) => path));
    const shipped = new Set(changes.map(({ new_id }) => new_id));
    // What was merged before can cover only the very same content.
    const pick = (copy: RecordFile, bytes: Buffer): boolean =>
      paths.has(copy.path) ||
      (outside && isMergedBefore(settings, copy, paths)
        ? holdsAny(bytes, shipped)
        : mayConcern(bytes, paths));
    const groups: StoredRecord[][] = [];
    await readGroups(repo.objects, index.byLineage().values(), (group) => groups.push(group), {
      distrust: true,
      pick,
    });
    return new GateRecords(ledger, groups, [
      head,
      ...ledgerRefs.map(({ commit }) => commit),
      ...(outside ? [`^${outside}`] : []),
    ]);
  }

  /** With `signedOnly`, a record whose signature has been looked at and found wanting is as good as absent. */
  lineages(signedOnly: boolean): Lineage[] {
    const counts = ({ sha256 }: StoredRecord): boolean =>
      !signedOnly || (this.signatures.get(sha256)?.status ?? "good") === "good";
    return this.groups.map((group) => assembleLineage(group.filter(counts).map((stored) => ({ ...stored }))));
  }

  /** The gate cannot go by these, and they are no sign of tampering. */
  tooNewWarnings(): string[] {
    return this.groups
      .flat()
      .flatMap(({ path, fault }) =>
        fault?.code === "record_too_new"
          ? [`${path} cannot be used (record_too_new): ${fault.message}.`]
          : [],
      );
  }

  /** The same records, for other allowed signers. */
  withoutSignatures(): GateRecords {
    return new GateRecords(this.ledger, this.groups, this.history);
  }

  signatureOf(sha256: string): Signature {
    return this.signatures.get(sha256) ?? { status: "none", signer: null };
  }

  /** Verifies the signatures of these lineages' records, which costs a process each. Says whether any was new. */
  async verify(lineages: Iterable<Lineage>, allowedSigners: string | null): Promise<boolean> {
    const { repo } = this.ledger;
    const members = [...new Set(lineages)]
      .flatMap((lineage) => lineage.members)
      .filter(({ sha256 }) => !this.signatures.has(sha256));
    const byAnchor = await signaturesOf(
      repo,
      members.map(({ anchors }) => anchors.map(({ commit }) => commit)),
      allowedSigners,
    );
    for (const [index, signature] of byAnchor.entries())
      this.signatures.set(members[index]?.sha256 ?? "", signature);

    // A clone that lacks the anchors may still have the writers' commits.
    const rest = members.filter(
      ({ sha256, anchors }) =>
        this.signatureOf(sha256).status !== "good" && (allowedSigners !== null || anchors.length === 0),
    );
    if (rest.length === 0) return members.length > 0;
    const writers = new Map(rest.map(({ blob }): [string, string[]] => [blob, []]));
    const byBlob = new Map(rest.map((member) => [member.blob, member]));
    await walkHistory(
      repo,
      this.history,
      ({ id, parents, changes }) => {
        for (const { path, new_id } of parents.length > 1 ? [] : changes) {
          const envelope = byBlob.get(new_id)?.record?.envelope;
          if (
            envelope &&
            beyondFootprint(
              changes.map((change) => change.path),
              path,
              envelope,
            ).length === 0
          )
            writers.get(new_id)?.push(id);
        }
      },
      [...new Set(rest.map(({ path }) => path.slice(0, path.lastIndexOf("/"))))].filter(
        (folder) => !folder.includes("\n"),
      ),
    );
    const byWriter = await signaturesOf(
      repo,
      rest.map(({ blob }) => writers.get(blob) ?? []),
      allowedSigners,
    );
    for (const [index, signature] of byWriter.entries())
      if (signature.status !== "none") this.signatures.set(rest[index]?.sha256 ?? "", signature);
    return true;
  }
}
