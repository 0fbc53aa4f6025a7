import type { Repository } from "../../git/repository.js";
import { kindOf } from "../../records/registry.js";
import { storedPage } from "../browse/show.js";
import type { SiteFolder } from "./folder.js";
import type { SiteFrame } from "./frame.js";
import type { SiteLineage, SiteRecord } from "./lineage.js";
import { recordPage } from "./pages/record.js";
import { readReviewedCode } from "./reviewed-code.js";
import { isDamaged } from "./standing.js";

const RECORDS_AT_ONCE = 50;

/** Writes the records' pages a few at a time, so that they share their requests to Git. */
export class RecordPages {
  private readonly waiting: { record: SiteRecord; lineage: SiteLineage }[] = [];

  constructor(
    private readonly repo: Repository,
    private readonly folder: SiteFolder,
    private readonly site: SiteFrame,
    private readonly withCode: boolean,
  ) {}

  async add(lineage: SiteLineage): Promise<void> {
    for (const record of lineage.records) this.waiting.push({ record, lineage });
    if (this.waiting.length >= RECORDS_AT_ONCE) await this.flush();
  }

  async flush(): Promise<void> {
    const batch = this.waiting.splice(0);
    const shown = batch.map(({ record }) => record).filter(({ authority }) => authority);
    const documents = await this.documentsOf(shown.filter(({ kind }) => kind !== "review-report"));
    // A forged manifest could name any blob in the repository.
    const reviews = shown.filter((record) => record.kind === "review-report" && !isDamaged(record));
    const code = this.withCode ? await readReviewedCode(this.repo, reviews) : undefined;
    for (const { record, lineage } of batch) {
      const text = recordPage(this.site, record, lineage, {
        document: documents.get(record),
        code: code?.get(record),
      });
      for (const id of [record.id, ...record.formerIds]) this.folder.write(`records/${id}.html`, text);
    }
  }

  private async documentsOf(records: readonly SiteRecord[]): Promise<Map<SiteRecord, string>> {
    const documents = new Map<SiteRecord, string>();
    const blobs = records.map(({ entry }) => entry.blob);
    await this.repo.objects.readEach(blobs, (object, at) => {
      const record = records[at] as SiteRecord;
      const stored = record.entry.record;
      if (stored && object?.bytes)
        documents.set(record, kindOf(stored).page?.(stored) ?? storedPage(object.bytes));
    });
    return documents;
  }
}
