import { shorten } from "../../util/text.js";
import { recordKey } from "./evidence.js";
import { html, type Markup } from "./html.js";
import type { SiteRecord } from "./lineage.js";
import { isDamaged } from "./standing.js";

/** Finds the page of a record that the audit or the coverage names by its path. For pages in the top folder. */
export class RecordLinks {
  private readonly pages = new Map<string, { id: string; name: string }>();

  add(record: SiteRecord): void {
    const { id, label, subject, path, audit } = record;
    const name = subject === null ? path : `${label}: ${shorten(subject, 120)}`;
    // Of two records with one name, a problem is the damaged one's.
    if (!this.pages.has(recordKey(path)) || isDamaged(record)) this.pages.set(recordKey(path), { id, name });
    for (const problem of audit.problems) this.pages.set(recordKey(problem.path), { id, name });
  }

  to(path: string): Markup {
    const found = this.pages.get(recordKey(path));
    return found ? html`<a href="records/${found.id}.html">${found.name}</a>` : html`<code>${path}</code>`;
  }
}
