import type { Repository } from "../../git/repository.js";
import { SEVERITIES, USUAL_BLOCKING_SEVERITY } from "../../record/findings.js";
import { DEFAULT_SETTINGS, type Settings, settingsAt } from "../../settings/settings.js";
import { unlessFailing } from "../../support/errors.js";
import type { Ledger } from "../ledger.js";

/** Settings that cannot be read count as the defaults here. The gate reports them. */
export function readableSettingsAt({ objects }: Repository, commit: string | null): Promise<Settings> {
  return unlessFailing("invalid_input", settingsAt(objects, commit), DEFAULT_SETTINGS);
}

/** The checkout's settings, with the base's `blocking_severity` if that is stricter, since the gate will judge by it. */
export async function judgingSettings(
  { repo, settings }: Ledger,
  base: string | null | undefined,
): Promise<Settings> {
  const agreed = base ? await readableSettingsAt(repo, base) : settings;
  const floor = SEVERITIES.findLast((severity) =>
    [agreed, settings].some((one) => one.blocking_severity === severity),
  );
  return { ...settings, blocking_severity: floor ?? null };
}

/**
 * The settings for work that is yet to be merged, where a critical finding blocks even if its report does not say so.
 * What has landed keeps the verdict that it had.
 */
export function beforeMerge(settings: Settings): Settings {
  return { ...settings, blocking_severity: settings.blocking_severity ?? USUAL_BLOCKING_SEVERITY };
}
