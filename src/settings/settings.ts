import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import type { ObjectReader } from "../git/objects.js";
import { fullRefName, isValidRefName } from "../git/refs.js";
import { TreeReader } from "../git/tree.js";
import { parseDocument } from "../support/document.js";
import { hasCode, invalidInput } from "../support/errors.js";
import { readIfPresent } from "../support/files.js";
import { isRepositoryPath } from "../support/paths.js";
import { keyword, nonBlank, requireSchema } from "../support/schema-check.js";
import { commandLine, isObject } from "../support/text.js";
import { reviewersSchema } from "./reviewers.js";

export const SETTINGS_FILE = ".review-report.json";

const HINT = `Mend ${SETTINGS_FILE}; \`review-report schema settings\` lists its keys.`;

export function isRetainableRef(name: string): boolean {
  return (
    isValidRefName(name) && !/^HEAD$|^refs\/(?:review-report|remotes\/|replace\/|tags\/|heads$)/.test(name)
  );
}

function pathField(): z.ZodType<string> {
  return z.preprocess(
    (typed) =>
      typeof typed === "string" ? posix.normalize(typed.replaceAll("\\", "/")).replace(/\/$/, "") : typed,
    z
      .string()
      .refine(
        (text) => isRepositoryPath(text) && !/\p{Cc}/u.test(text),
        "must be a path inside the repository",
      ),
  );
}

type Written = Settings & { $schema: string };

/** Building a field's schema takes longer than checking it, so only those that a file uses are built. */
const FIELDS: { [K in keyof Written]: () => z.ZodType<Written[K]> } = {
  $schema: () => z.string(),
  preset: () => keyword(["review-phase"]).nullable(),
  dir: pathField,
  shard: () => keyword(["month", "none"]),
  slug: () => keyword(["readable", "lineage"]),
  domain: () => nonBlank,
  navigation: () => keyword(["index", "meta", "none"]),
  log: () => pathField().nullable(),
  log_limit: () => z.int().min(1),
  base: () => nonBlank.nullable(),
  sources: () => z.array(pathField()).nullable(),
  ref: () => z.string().refine(isRetainableRef, "must be a branch name").nullable(),
  approved_refs: () => z.array(nonBlank),
  remote: () => nonBlank.nullable(),
  signoff: () => z.boolean(),
  unreviewed_ok: () => z.array(nonBlank),
  validation_commands: () => z.array(z.union([nonBlank, z.array(z.string()).min(1)])),
  allowed_signers: () => pathField().nullable(),
  reviewers: () => reviewersSchema,
  cycles_dir: pathField,
};

/** With an unknown key it has every field, so that the refusal lists them. */
function schemaFor(document: unknown): z.ZodType<Partial<Settings>> {
  const keys = isObject(document) ? Object.keys(document) : null;
  const used = keys?.every((key) => Object.hasOwn(FIELDS, key)) ? keys : Object.keys(FIELDS);
  const fields = Object.entries(FIELDS).filter(([key]) => used.includes(key));
  return z.strictObject(Object.fromEntries(fields.map(([key, build]) => [key, z.optional(build())])));
}

export interface Settings {
  preset: "review-phase" | null;
  dir: string;
  shard: "month" | "none";
  slug: "readable" | "lineage";
  domain: string;
  navigation: "index" | "meta" | "none";
  log: string | null;
  log_limit: number;
  base: string | null;
  sources: string[] | null;
  /** A full ref name. */
  ref: string | null;
  approved_refs: string[];
  remote: string | null;
  signoff: boolean;
  unreviewed_ok: string[];
  validation_commands: (string | string[])[];
  allowed_signers: string | null;
  reviewers: z.infer<typeof reviewersSchema>;
  cycles_dir: string;
}

export const DEFAULT_SETTINGS: Settings = {
  preset: null,
  dir: "reports",
  shard: "month",
  slug: "readable",
  domain: "project",
  navigation: "index",
  log: "wiki-log.md",
  log_limit: 200,
  base: null,
  sources: null,
  ref: null,
  approved_refs: [],
  remote: null,
  signoff: false,
  unreviewed_ok: [],
  validation_commands: [],
  allowed_signers: null,
  reviewers: {},
  cycles_dir: "kitty-specs",
};

export const REVIEW_PHASE_PRESET = {
  preset: "review-phase",
  dir: "apps/wiki/content/docs/project/reviews",
  shard: "none",
  slug: "lineage",
  navigation: "meta",
  log: "apps/wiki/log.md",
  log_limit: 50,
} as const satisfies Partial<Settings>;

export const settingsSchema: z.ZodType<Partial<Settings>> = z.lazy(() => schemaFor(null));

export async function parseSettings(bytes: Buffer | null): Promise<Settings> {
  if (!bytes) return DEFAULT_SETTINGS;
  try {
    const document = await parseDocument(bytes, SETTINGS_FILE, HINT);
    const given = requireSchema(schemaFor(document), document, SETTINGS_FILE, HINT);
    const settings = { ...DEFAULT_SETTINGS, ...(given.preset ? REVIEW_PHASE_PRESET : {}), ...given };
    if (settings.log !== null && !/\.(?:md|mdx|markdown|txt|log)$/i.test(settings.log)) {
      // The log is never reviewed, so it must not be a source file.
      throw invalidInput([{ path: "log", message: "must be a Markdown or text file, or null" }], HINT);
    }
    return { ...settings, ref: settings.ref && fullRefName(settings.ref) };
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    const inFile = error.problems.map(({ path, message }) => ({
      path,
      message: path === SETTINGS_FILE ? message : `${message} (in ${SETTINGS_FILE})`,
    }));
    throw invalidInput(inFile, HINT);
  }
}

/** The `base` of a settings file. One that cannot be read has none: the command that needs the rest reports it. */
export async function baseSetting(bytes: Buffer | null): Promise<string | null> {
  try {
    return bytes && /base/i.test(bytes.toString("latin1")) ? (await parseSettings(bytes)).base : null;
  } catch (error) {
    if (hasCode(error, "invalid_input")) return null;
    throw error;
  }
}

export async function settingsFileAt(trees: TreeReader, commit: string): Promise<Buffer | null> {
  return trees.readFile(await trees.rootOf(commit), SETTINGS_FILE);
}

/** The settings as a commit has them. */
export async function settingsAt(trees: TreeReader, commit: string | null): Promise<Settings> {
  return parseSettings(commit ? await settingsFileAt(trees, commit) : null);
}

const MISNAMED = [".review-report.yaml", ".review-report.yml"];

/** The work tree's settings, or HEAD's in a bare repository. */
export async function loadSettings(
  { layout, objects }: { layout: { root: string | null }; objects: ObjectReader },
  head: () => Promise<string | null>,
): Promise<Settings> {
  const { root } = layout;
  if (!root) return settingsAt(new TreeReader(objects), await head());
  const bytes = readIfPresent(join(root, SETTINGS_FILE));
  const misnamed = !bytes && MISNAMED.find((name) => existsSync(join(root, name)));
  if (misnamed)
    throw invalidInput(
      [{ path: misnamed, message: `is not read; name it ${SETTINGS_FILE}, which may hold YAML` }],
      HINT,
    );
  return parseSettings(bytes);
}

/** Whether a passing validation of this command line may close a delivery out. */
export function mayCloseOut({ validation_commands: allowed }: Settings, command: string): boolean {
  return (
    allowed.length === 0 ||
    allowed.some(
      (entry) =>
        command === (Array.isArray(entry) ? commandLine(entry) : entry.trim()) ||
        command === commandLine(String(entry).trim().split(/\s+/)),
    )
  );
}
