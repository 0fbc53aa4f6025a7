import type { AuthoredCommit } from "../git/history.js";
import { shortHash } from "../util/text.js";
import { identityHash } from "./identity.js";

/** What tells a commit apart, and survives a rebase. */
export function commitFingerprint({ author, written, subject }: Omit<AuthoredCommit, "changes">): string {
  return shortHash(identityHash("commit", [author, String(written), subject]));
}
