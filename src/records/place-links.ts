/**
 * Links from a page to the lines that were reviewed. A record names no host, so a link climbs out of the page's own address.
 *
 * A host puts `/OWNER/REPO/blob/BRANCH` before a link that starts with a slash. `/../../blob/COMMIT/a.js#L3` then leads to
 * that commit, even from a branch that holds no code. Each slash in the branch's name takes one more step up.
 */

import { isRegularFile } from "../git/tree.js";
import { code, linkPath, outsideCode } from "../util/markdown.js";
import { linesCitedIn, pathsMeantBy } from "./findings.js";
import { headCommitOf, type Snapshot } from "./snapshot.js";

/** A host draws these, and shows their lines only when it is asked to. */
const DRAWN =
  /\.(?:md|mdx|markdown|mdown|mkdn?|rst|adoc|asciidoc|org|textile|rdoc|creole|(?:media)?wiki|pod|[ct]sv|ipynb|svg|(?:geo|topo)json)$/i;
/** GitLab takes their escapes out, so that the path would end there. */
const ENDS_A_PATH = /[#?]/;

const EXPLANATION =
  "Each linked place opens the reviewed commit on GitHub or GitLab. If a link fails, press `y` on this page and try it again.";

export class PlaceLinks {
  /** The address of each reviewed file that the reviewed commit holds. */
  private readonly addresses = new Map<string, string>();
  private readonly used = new Set<string>();

  /** `ledgerRef` is the branch that keeps the records, if they have one of their own. */
  constructor(snapshot: Snapshot, ledgerRef: string | null) {
    if (snapshot.mode !== "delivery") return;
    const commit = headCommitOf(snapshot.normalized_target);
    // No commit holds uncommitted work.
    if (commit !== snapshot.normalized_target.head_identity) return;
    const steps = (ledgerRef?.replace(/^refs\/heads\//, "") ?? "").split("/").length + 1;
    for (const { path, new_mode } of snapshot.manifest)
      if (isRegularFile(new_mode) && !ENDS_A_PATH.test(path))
        this.addresses.set(path, `${"../".repeat(steps)}blob/${commit}/${linkPath(path)}`);
  }

  /** A location as it was typed: a link where one can be right, else text. */
  to(location: string): string {
    const text = code(location);
    const path = pathsMeantBy(location).find((one) => this.addresses.has(one));
    const address = path && this.addresses.get(path);
    if (!address || !text.startsWith("`")) return text;
    this.used.add(address);
    const lines = linesCitedIn(path, location);
    if (!lines) return `[${text}](/${address})`;
    const range = lines.last > lines.first ? `L${lines.first}-L${lines.last}` : `L${lines.first}`;
    return `[${text}](/${address}${DRAWN.test(path) ? "?plain=1" : ""}#${range})`;
  }

  /**
   * What the page needs after its last link. GitLab puts `/-/blob` into a link only if it has looked up that very path,
   * and it looks one up with its `#L3` and its escapes still on. An empty link for each file has it look up the bare path.
   */
  footnote(): string {
    const lookups = [...this.used].map((address) => `\n[](/%2F${address})`);
    return lookups.length > 0 ? EXPLANATION + lookups.join("") : "";
  }
}

/** The page with its places as text, for wherever no host's address is around it. */
export function withoutPlaceLinks(page: string): string {
  const footnote = page.lastIndexOf(`\n\n${EXPLANATION}\n[](`);
  const rest = footnote < 0 ? page : page.slice(0, footnote) + page.slice(page.indexOf("\n\n", footnote + 2));
  // Users' brackets are escaped, so these are ours.
  return outsideCode(rest, /\[(?=`)|\]\(\/\.\.\/[^)]*\)/, () => "");
}
