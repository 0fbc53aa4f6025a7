import type { Repository } from "./repository.js";

/** The remote that missing objects are fetched from. Undefined for a clone that has everything. */
export async function promisorOf(repo: Repository): Promise<string | undefined> {
  const config = await repo.config();
  return (
    config.get("extensions.partialclone") ??
    (await repo.remotes()).find((name) => config.get(`remote.${name}.promisor`) === "true")
  );
}

/** A clone that lacks some objects, and fetches each one when it is asked for. */
export class PartialClone {
  private constructor(
    private readonly remote: string,
    /** Asking for a missing object would fetch it, so what is here is listed instead. */
    private readonly present: Set<string>,
  ) {}

  /** Null for a clone that has everything. */
  static async of(repo: Repository): Promise<PartialClone | null> {
    const remote = await promisorOf(repo);
    if (!remote) return null;
    const listing = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
    return new PartialClone(remote, new Set(await repo.git.fields(listing, "\n")));
  }

  has(id: string): boolean {
    return this.present.has(id);
  }

  /** Fetches the missing ones among `blobs` in one go, into the objects of `repo`. */
  async fetch(repo: Repository, blobs: readonly string[]): Promise<void> {
    const missing = [...new Set(blobs)].filter((id) => !this.present.has(id));
    if (missing.length === 0) return;
    // The same command that Git runs to fetch one missing object.
    const flags = [
      "--quiet",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-auto-gc",
      "--recurse-submodules=no",
      "--filter=blob:none",
      "--stdin",
    ];
    await repo.git.run(["-c", "fetch.negotiationAlgorithm=noop", "fetch", ...flags, "--", this.remote], {
      input: `${missing.join("\n")}\n`,
    });
    for (const id of missing) this.present.add(id);
  }
}
