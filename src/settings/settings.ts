import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import type { ObjectReader } from "../git/objects.js";
import { fullRefName, isValidRefName } from "../git/refs.js";
import { fileAt } from "../git/tree.js";
import { SEVERITIES } from "../records/findings.js";
import { mention } from "../util/commands/spell.js";
import { parseDocument } from "../util/document.js";
import { inFile, invalidInput, invalidValue, problemsOf, unlessFailing } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { LIMITS } from "../util/limits.js";
import { isRepositoryPath } from "../util/paths.js";
import { keyword, nonBlank, requireSchema } from "../util/schema-check.js";
import { argumentsIn, commandLine } from "../util/text.js";
import type { ReviewerSettings } from "./reviewers.js";
import { reviewersSchema } from "./reviewers.js";

export const SETTINGS_FILE = ".review-report.json";

/** Where a repository pins the release of this tool that its CI runs. */
export const PIN_FOLDER = ".review-report";

/** Names a pinned copy that the ledger branch holds: by its SHA-256, and then as `BRANCH:PATH`. */
export const PINNED_HASH = `${PIN_FOLDER}/package.sha256`;

/** The ledger branch that `init` makes. Its records count whatever the settings say. */
export const USUAL_LEDGER = "refs/heads/review-ledger";

/** The lists that a ledger branch has by default. Anywhere else, two branches would conflict in them. */
export const USUAL_LISTS = { navigation: "index", log: "wiki-log.md" } as const;

/** Where records go when Git ignores the default `dir`, which is then some other tool's output. */
export const SPARE_DIR = "review-reports";

/** The workflow that runs the gate, at each host. GitLab starts it from the project's own pipeline file. */
export const WORKFLOW_FILES = {
  github: ".github/workflows/review-report.yml",
  gitlab: ".gitlab/review-report.yml",
} as const;
/** The same where CI does the review too. On GitHub a second workflow starts that one. */
export const REVIEW_WORKFLOW_FILES = {
  github: ".github/workflows/review-report-ci.yml",
  gitlab: ".gitlab/review-report-ci.yml",
} as const;
export const REQUEST_WORKFLOW = ".github/workflows/review-report-request.yml";
export const GITLAB_PIPELINE = ".gitlab-ci.yml";

export const SETTINGS_HINT = `Mend ${SETTINGS_FILE}; ${mention("schema", "settings")} lists its keys.`;

export function isRetainableRef(name: string): boolean {
  const isReserved = /^HEAD$|^refs\/(?:review-report|remotes\/|replace\/|tags\/|heads$)/.test(name);
  return isValidRefName(name) && !isReserved;
}

/** A path inside the repository, typed with either sort of slash. */
export const pathSchema: z.ZodType<string> = z.preprocess(
  (typed) =>
    typeof typed === "string" ? posix.normalize(typed.replaceAll("\\", "/")).replace(/\/$/, "") : typed,
  z
    .string()
    .refine(
      (path) => isRepositoryPath(path) && !/\p{Cc}/u.test(path),
      "must be a path inside the repository",
    ),
);

function field<T>(schema: z.ZodType<T>, usual: NoInfer<T>): { schema: z.ZodType<T>; usual: T } {
  return { schema, usual };
}

const namesSchema = z
  .array(nonBlank.trim())
  .min(1, "names nobody, so nobody could meet it; name someone, or leave the key out");

const ruleSchema = z.strictObject({
  paths: z
    .array(nonBlank.trim())
    .refine((paths) => paths.some((path) => !path.startsWith("!")), "matches no file; `*` matches all"),
  reviewed_by: namesSchema.optional(),
  decided_by: namesSchema.optional(),
  approvals: z.int().min(0).max(LIMITS.approvals).optional(),
  self_decide: z.boolean().optional(),
  blocking_severity: keyword(SEVERITIES).optional(),
});

export type Rule = z.infer<typeof ruleSchema>;

const FIELDS = {
  $schema: field(z.string(), ""),
  preset: field(keyword(["review-phase"]).nullable(), null),
  dir: field(pathSchema, "reports"),
  shard: field(keyword(["month", "none"]), "month"),
  slug: field(keyword(["readable", "lineage"]), "readable"),
  domain: field(nonBlank, "project"),
  navigation: field(keyword(["index", "meta", "none"]), "none"),
  log: field(pathSchema.nullable(), null),
  log_limit: field(z.int().min(1), 200),
  base: field(nonBlank.nullable(), null),
  sources: field(z.array(pathSchema).nullable(), null),
  /** Once read, a full ref name. */
  ref: field(z.string().refine(isRetainableRef, "must be a branch name").nullable(), null),
  approved_refs: field(z.array(nonBlank), []),
  remote: field(nonBlank.nullable(), null),
  signoff: field(z.boolean(), false),
  unreviewed_ok: field(z.array(nonBlank), []),
  blocking_severity: field(keyword(SEVERITIES).nullable(), null),
  exempt: field(z.array(z.strictObject({ author: nonBlank, paths: z.array(nonBlank).min(1) })), []),
  validation_commands: field(z.array(z.union([nonBlank, z.array(z.string()).min(1)])), []),
  allowed_signers: field(pathSchema.nullable(), null),
  host_signers: field(z.array(nonBlank.trim()), []),
  rules: field(z.array(ruleSchema).max(LIMITS.rules), []),
};

type OwnSettings = { [K in keyof typeof FIELDS]: (typeof FIELDS)[K]["usual"] };

/** A folder in `kinds/` may add its own. */
export interface Settings extends OwnSettings {
  reviewers: ReviewerSettings;
}

const schemas: Record<string, z.ZodType> = {};
export const DEFAULT_SETTINGS = { reviewers: {} } as Settings;

export function registerSetting<K extends keyof Settings>(
  key: K,
  schema: z.ZodType<Settings[K]>,
  usual: Settings[K],
): void {
  schemas[key] = z.optional(schema);
  DEFAULT_SETTINGS[key] = usual;
}

for (const [key, { schema, usual }] of Object.entries(FIELDS))
  registerSetting(key as keyof Settings, schema, usual);

export function settingsSchema(): z.ZodType<Partial<Settings>> {
  return z.strictObject({ ...schemas, reviewers: z.optional(reviewersSchema()) }) as z.ZodType<
    Partial<Settings>
  >;
}

export const REVIEW_PHASE_LAYOUT = {
  preset: "review-phase",
  dir: "apps/wiki/content/docs/project/reviews",
  shard: "none",
  slug: "lineage",
  navigation: "meta",
  log: "apps/wiki/log.md",
  log_limit: 50,
} as const satisfies Partial<Settings>;

function withDefaults(given: Partial<Settings>, found: Partial<Settings>): Settings {
  const lists = { ...found, ...given }.ref ? USUAL_LISTS : {};
  return { ...DEFAULT_SETTINGS, ...lists, ...found, ...(given.preset ? REVIEW_PHASE_LAYOUT : {}), ...given };
}

/** `found` takes the place of the defaults, for the keys that the file leaves out. */
export async function parseSettings(bytes: Buffer | null, found?: Partial<Settings>): Promise<Settings> {
  if (!bytes) return found ? withDefaults({}, found) : DEFAULT_SETTINGS;
  try {
    const document = await parseDocument(bytes, SETTINGS_FILE, SETTINGS_HINT);
    const settings = withDefaults(
      requireSchema(settingsSchema(), document, SETTINGS_FILE, SETTINGS_HINT),
      found ?? {},
    );
    if (settings.log !== null && !/\.(?:md|mdx|markdown|txt|log)$/i.test(settings.log)) {
      // The log is never reviewed, so it must not be a source file.
      throw invalidValue("log", "must be a Markdown or text file, or null", SETTINGS_HINT);
    }
    return { ...settings, ref: settings.ref && fullRefName(settings.ref) };
  } catch (error) {
    throw invalidInput(inFile(problemsOf(error), SETTINGS_FILE), SETTINGS_HINT);
  }
}

/** Settings that cannot be read count as the defaults here. The command that needs them reports it. */
export function readableSettings(bytes: Buffer | null): Promise<Settings> {
  return unlessFailing("invalid_input", parseSettings(bytes), DEFAULT_SETTINGS);
}

/** The settings as a commit has them. */
export async function settingsAt(objects: ObjectReader, commit: string | null): Promise<Settings> {
  return parseSettings(await fileAt(objects, commit, SETTINGS_FILE));
}

const MISNAMED = [".review-report.yaml", ".review-report.yml"];

/** The work tree's settings file, or HEAD's in a bare repository. */
export async function readSettingsFile(
  {
    layout: { root },
    objects,
  }: {
    layout: { root: string | null };
    objects: ObjectReader;
  },
  head: () => Promise<string | null>,
): Promise<Buffer | null> {
  if (!root) return fileAt(objects, await head(), SETTINGS_FILE);
  const bytes = readIfPresent(join(root, SETTINGS_FILE));
  const misnamed = !bytes && MISNAMED.find((name) => existsSync(join(root, name)));
  if (misnamed)
    throw invalidValue(misnamed, `is not read; name it ${SETTINGS_FILE}, which may hold YAML`, SETTINGS_HINT);
  return bytes;
}

/** The branch that `sync` exchanges as the ledger branch, whether or not new records go there. */
export function ledgerBranchOf({ ref }: Settings): string {
  return ref ?? USUAL_LEDGER;
}

/** The `validation_commands`, each as a program and its arguments. */
export function commandsOf({ validation_commands: listed }: Settings): string[][] {
  return listed.map((entry) => (Array.isArray(entry) ? entry : argumentsIn(entry)));
}

/** Whether a passing validation of this command line may close a delivery out. With no command named, any may. */
export function mayCloseOut(allowed: readonly string[][], command: string): boolean {
  return allowed.length === 0 || allowed.some((argv) => commandLine(argv) === command);
}
