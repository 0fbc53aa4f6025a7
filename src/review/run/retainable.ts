// Reviewers cost money, so whatever would keep their report out of the ledger is found before they start.

import { createCommit } from "../../git/commit.js";
import { emptyTree } from "../../git/objects.js";
import { listRemoteRefs } from "../../git/remote.js";
import { requireFree } from "../../ledger/write/advance.js";
import { defaultRef, isApproved } from "../../ledger/write/destination.js";
import { requireStorablePaths } from "../../ledger/write/editable.js";
import { recordEdit } from "../../ledger/write/navigation.js";
import { trySigning } from "../../ledger/write/signature.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { placeIn } from "../submit/result-draft.js";
import type { Submission } from "../submit/submission.js";
import type { TargetView } from "../target/view.js";

/** `repeat` gives the command that was typed, with another `--ref`. */
export async function requireRetainable(
  { ledger, destination }: Submission,
  { lineage, subject, capture: { snapshot } }: TargetView,
  repeat: (ref: string | undefined) => string,
): Promise<void> {
  const { repo, settings } = ledger;
  const asked = await destination;
  const record = { kind: "review-report", authority: snapshot, subject, lineage: lineage.id } as const;
  const usual = defaultRef(ledger, record);
  const ref = asked.ref ?? usual;
  if (ref === null) {
    const hint = `Keep reports on a ledger branch, which needs no branch of yours: run ${mention("init")}, and then \`${repeat(undefined)}\`.`;
    throw refusal(
      "retained_ref_approval_required",
      "HEAD is detached, so the report would have no branch to go on. No reviewer was started.",
      hint,
    );
  }
  if (!isApproved(ledger, record, ref)) {
    const hint = `Run \`${repeat(undefined)}\`, or add the ref to approved_refs in ${SETTINGS_FILE}.`;
    throw refusal(
      "retained_ref_approval_required",
      `${ref} is not a branch that may take reports. No reviewer was started.`,
      hint,
    );
  }
  const { allowedPaths } = placeIn(ledger, lineage, { kind: record.kind, subject, snapshot });
  await requireStorablePaths(ledger, ref, allowedPaths, [recordEdit(allowedPaths[0] ?? "", Buffer.alloc(0))]);
  await requireFree(repo, ref, ref === ledger.branch);
  await trySigning(ledger);
  // Only a commit shows that Git has an identity, can sign, and may write. No ref gets this one.
  await createCommit(repo, emptyTree(repo.layout.format), [], "trial\n", settings);
  if (asked.remote) await listRemoteRefs(repo, asked.remote, [ref]);
}
