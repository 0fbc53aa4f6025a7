import { posix } from "node:path";
import { beyondFootprint } from "../audit/commits.js";
import { signaturesOf } from "../audit/signatures.js";
import type { FileChange } from "../git/diff.js";
import { type CommitChanges, type Signature, walkHistory } from "../git/history.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import { assembleLineage, type Lineage, type Member } from "../ledger/lineage.js";
import { indexLedger, ledgerTips } from "../ledger/read/find.js";
import { type RecordFile, readGroups, type StoredRecord } from "../ledger/read/store.js";
import { ANNEX_FENCE } from "../record/encode.js";
import type { Settings } from "../settings/settings.js";
import { addTo } from "../support/groups.js";
import { sortedUnique } from "../support/paths.js";
import { jsonIn } from "../support/text.js";

const HEAD_TIP = "the head";

const SCOPE_START = Buffer.from('"inclusive_scope":');
const SCOPE_END = Buffer.from('],"canonical_patch_hash"');

/** A first look that spares decoding most of a ledger. Whatever it cannot tell, it lets through. */
function mayConcern(bytes: Buffer, paths: ReadonlySet<string>): boolean {
  const start = bytes.indexOf(SCOPE_START);
  const end = bytes.indexOf(SCOPE_END, start);
  const scope = jsonIn(bytes.toString("utf8", start + SCOPE_START.length, end + 1));
  return Array.isArray(scope)
    ? scope.some((path) => paths.has(path))
    : !bytes.includes('"kind":"standalone-artifact"');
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
export function isMergedBefore({ ref }: Settings, file: RecordFile, changed: ReadonlySet<string>): boolean {
  return ref === null && file.tips.includes(HEAD_TIP) && !changed.has(file.path);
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
    const tips = [{ ref: HEAD_TIP, commit: head }, ...ledgerRefs];
    const index = await indexLedger(ledger, tips, anchorsBeingPushed());
    const paths = new Set(changes.map(({ path }) => path));
    const shipped = new Set(changes.map(({ new_id }) => new_id));
    // What was merged before can cover only the very same content.
    const pick = (copy: RecordFile, bytes: Buffer): boolean => {
      if (paths.has(copy.path)) return true;
      return outside && isMergedBefore(settings, copy, paths)
        ? holdsAny(bytes, shipped)
        : mayConcern(bytes, paths);
    };
    const groups: StoredRecord[][] = [];
    const keep = (group: StoredRecord[]): number => groups.push(group);
    await readGroups(repo.objects, index.byLineage().values(), keep, { distrust: true, pick });
    const history = [...tips.map(({ commit }) => commit), ...(outside ? [`^${outside}`] : [])];
    return new GateRecords(ledger, groups, history);
  }

  /** With `signedOnly`, a record whose signature has been looked at and found wanting is as good as absent. */
  lineages(signedOnly: boolean): Lineage[] {
    const counts = ({ sha256 }: StoredRecord): boolean =>
      !signedOnly || (this.signatures.get(sha256)?.status ?? "good") === "good";
    return this.groups.map((group) => assembleLineage(group.filter(counts).map((stored) => ({ ...stored }))));
  }

  /** The gate cannot go by these, and they are no sign of tampering. */
  tooNewWarnings(): string[] {
    const tooNew = this.groups.flat().filter(({ fault }) => fault?.code === "record_too_new");
    return tooNew.map(({ path, fault }) => `${path} cannot be used (record_too_new): ${fault?.message}.`);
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
    const learn = async (of: readonly Member[], commitsOf: (member: Member) => string[]): Promise<void> => {
      for (const [index, signature] of (
        await signaturesOf(repo, of.map(commitsOf), allowedSigners)
      ).entries()) {
        const hash = of[index]?.sha256 ?? "";
        if (signature.status !== "none" || !this.signatures.has(hash)) this.signatures.set(hash, signature);
      }
    };
    await learn(members, ({ anchors }) => anchors.map(({ commit }) => commit));

    // A clone that lacks the anchors may still have the writers' commits.
    const unproven = members.filter(({ sha256 }) => this.signatureOf(sha256).status !== "good");
    const rest = unproven.filter(({ anchors }) => allowedSigners !== null || anchors.length === 0);
    const writers = rest.length > 0 && (await this.writersOf(rest));
    if (writers) await learn(rest, ({ blob }) => writers.get(blob) ?? []);
    return members.length > 0;
  }

  /** By blob, the commits that added one of these records and nothing beyond its own files. */
  private async writersOf(members: readonly Member[]): Promise<Map<string, string[]>> {
    const writers = new Map<string, string[]>();
    const footprints = new Map(members.map(({ blob, record }) => [blob, record?.envelope]));
    const note = ({ id, parents, changes }: CommitChanges): void => {
      const changed = changes.map(({ path }) => path);
      for (const { path, new_id } of parents.length > 1 ? [] : changes) {
        const footprint = footprints.get(new_id);
        if (footprint && beyondFootprint(changed, path, footprint).length === 0) addTo(writers, new_id, id);
      }
    };
    const folders = sortedUnique(members.map(({ path }) => posix.dirname(path))).filter(
      (path) => !path.includes("\n"),
    );
    await walkHistory(this.ledger.repo, this.history, note, folders);
    return writers;
  }
}
