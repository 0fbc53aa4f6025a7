import * as z from "zod";
import type { Severity } from "../../records/findings.js";
import type { Problem } from "../../util/errors.js";
import { keyword, nonBlank } from "../../util/schema-check.js";
import { shorten, someOf } from "../../util/text.js";
import type { RaisedCandidate } from "./candidates.js";
import { isAbsolutePath, locationAt, pathFromRoots } from "./paths.js";

const text = z.string().nullish();
const index = z.int().nullish();
const level = keyword(["error", "warning", "note", "none"]).nullish();
const message = z.object({ text, markdown: text, id: text, arguments: z.array(z.string()).nullish() });
const messages = z.record(z.string(), message).nullish();
const artifactLocation = z.object({ uri: text, uriBaseId: text, index });
const properties = z.record(z.string(), z.unknown()).nullish();

const rule = z.object({
  id: text,
  shortDescription: message.nullish(),
  messageStrings: messages,
  defaultConfiguration: z.object({ level }).nullish(),
  properties,
});
const component = z.object({
  name: nonBlank,
  rules: z.array(rule).nullish(),
  globalMessageStrings: messages,
});

const location = z.object({
  physicalLocation: z
    .object({
      artifactLocation: artifactLocation.nullish(),
      region: z.object({ startLine: index }).nullish(),
    })
    .nullish(),
  logicalLocations: z.array(z.object({ fullyQualifiedName: text, name: text })).nullish(),
});

const result = z.object({
  ruleId: text,
  ruleIndex: index,
  rule: z.object({ id: text, index, toolComponent: z.object({ index, name: text }).nullish() }).nullish(),
  kind: keyword(["fail", "review", "open", "informational", "pass", "notApplicable"]).nullish(),
  level,
  message,
  locations: z.array(location).nullish(),
  analysisTarget: artifactLocation.nullish(),
  baselineState: text,
  suppressions: z.array(z.object({ status: text, justification: text })).nullish(),
  properties,
});

// These decide nothing, so a list that cannot be read does not cost the results.
const notifications = z
  .array(z.object({ level, message: message.nullish(), locations: z.array(location).nullish() }))
  .catch([]);

const run = z.object({
  tool: z.object({ driver: component, extensions: z.array(component).nullish() }),
  invocations: z
    .array(
      z.object({
        executionSuccessful: z.boolean().nullish(),
        toolExecutionNotifications: notifications,
        toolConfigurationNotifications: notifications,
      }),
    )
    .nullish(),
  originalUriBaseIds: z.record(z.string(), artifactLocation).nullish(),
  artifacts: z.array(z.object({ location: artifactLocation.nullish() })).nullish(),
  // In SARIF a run without this list analysed nothing, which is not the same as finding nothing.
  results: z.array(result),
});

/** What is read of a SARIF log. */
export const sarifSchema = z.object({
  version: z.literal("2.1.0"),
  runs: z.array(run).min(1, "is empty, so nothing was analysed"),
});

type Run = z.infer<typeof run>;
type Result = z.infer<typeof result>;
type Rule = z.infer<typeof rule>;
type Component = z.infer<typeof component>;

const SEVERITY_BY_LEVEL = { error: "high", warning: "medium", note: "low", none: "low" } as const;
/** Where CVSS starts "critical". */
const CRITICAL_SCORE = 9;

function ruleOf({ tool }: Run, found: Result): { owner: Component; rule: Rule | undefined } {
  const reference = found.rule?.toolComponent;
  const owner =
    tool.extensions?.find(({ name }, at) => at === reference?.index || name === reference?.name) ??
    tool.driver;
  const id = found.ruleId ?? found.rule?.id;
  // A result's id may be more specific than its rule's, as in `CA5350/md5`.
  const rule =
    owner.rules?.[found.ruleIndex ?? found.rule?.index ?? -1] ??
    owner.rules?.find((other) => other.id === id) ??
    owner.rules?.find((other) => id?.startsWith(`${other.id}/`));
  return { owner, rule };
}

function messageOf({ message: said }: Result, owner: Component, rule: Rule | undefined): string {
  const stored = rule?.messageStrings?.[said.id ?? ""] ?? owner.globalMessageStrings?.[said.id ?? ""];
  const template = said.text ?? stored?.text ?? said.markdown ?? "";
  // Many tools do not escape braces, which a lone one gives away.
  if (!said.arguments && /[{}]/.test(template.replace(/\{\{|\}\}/g, ""))) return template.trim();
  return template
    .replace(/\{\{|\}\}|\{(\d+)\}/g, (match, at?: string) =>
      at === undefined ? match.charAt(0) : (said.arguments?.[Number(at)] ?? match),
    )
    .trim();
}

/** Some tools write a plain path where a URI belongs, so a stray percent sign stays. */
function uriPath(uri: string): string {
  return uri
    .replace(/^file:(?:\/\/(?:localhost)?)?/i, "")
    .replace(/(?:%[0-9a-f]{2})+/gi, (escaped) => Buffer.from(escaped.replaceAll("%", ""), "hex").toString());
}

function fileOf(log: Run, named: z.infer<typeof artifactLocation>, roots: readonly string[]): string | null {
  const artifact = named.uri ? named : log.artifacts?.[named.index ?? -1]?.location;
  if (!artifact?.uri) return null;
  if (/^(?!file:)[a-z][a-z0-9+.-]+:\/\//i.test(artifact.uri)) return artifact.uri;
  let path = uriPath(artifact.uri);
  const seen = new Set<string>();
  for (let id = artifact.uriBaseId; id && !seen.has(id) && !isAbsolutePath(path); ) {
    seen.add(id);
    const base = log.originalUriBaseIds?.[id];
    if (!base?.uri || /^(?!file:)[a-z]+:\/\//i.test(base.uri)) break;
    const joined = pathFromRoots(`${uriPath(base.uri)}/${path}`, roots);
    // A base on another machine is where that machine had the repository.
    if (isAbsolutePath(joined)) break;
    path = joined;
    id = base.uriBaseId;
  }
  return pathFromRoots(path, roots);
}

function severityOf(found: Result, rule: Rule | undefined): Severity {
  const score = found.properties?.["security-severity"] ?? rule?.properties?.["security-severity"];
  if (Number(score) >= CRITICAL_SCORE || found.properties?.severity === "critical") return "critical";
  const unstated =
    (found.kind ?? "fail") === "fail" ? (rule?.defaultConfiguration?.level ?? "warning") : "none";
  return SEVERITY_BY_LEVEL[found.level ?? unstated];
}

/** A suppression that is rejected, or still under review, does not hold. */
function suppressionOf({ suppressions }: Result): string | undefined {
  if (!suppressions?.length || suppressions.some(({ status }) => !/^accepted$/i.test(status ?? "accepted")))
    return undefined;
  return (
    suppressions.map(({ justification }) => justification?.trim()).find(Boolean) ?? "no justification given"
  );
}

function candidateFrom(log: Run, found: Result, roots: readonly string[]): RaisedCandidate {
  const { owner, rule } = ruleOf(log, found);
  const id = found.ruleId || found.rule?.id || rule?.id || undefined;
  const physical = found.locations?.find((place) => place.physicalLocation)?.physicalLocation;
  const file = fileOf(log, physical?.artifactLocation ?? found.analysisTarget ?? {}, roots);
  const logical = found.locations?.[0]?.logicalLocations?.[0];
  const described = rule?.shortDescription?.text?.trim();
  const [first, ...rest] = messageOf(found, owner, rule).split("\n");
  const title = first?.trim() || described || id || "A result with no message";
  const details = [
    rest.join("\n").trim(),
    described !== title && described,
    logical && `In ${logical.fullyQualifiedName ?? logical.name}.`,
    ...(found.suppressions ?? [])
      .filter(({ status }) => status !== "rejected")
      .map(({ justification }) => `Suppressed: ${justification || "no justification given"}`),
  ];
  return {
    source: log.tool.driver.name,
    severity: severityOf(found, rule),
    // Our own export puts a finding that names no file on its report.
    location:
      file && file !== found.properties?.record_path ? locationAt(file, physical?.region?.startLine) : null,
    title,
    body: details.filter(Boolean).join("\n"),
    rule: id,
    suppressed: suppressionOf(found),
  };
}

/** Every result but those that say nothing is wrong: passes, and what a baseline had but this run has not. */
export function sarifCandidates(
  sarif: z.infer<typeof sarifSchema>,
  roots: readonly string[],
): RaisedCandidate[] {
  return sarif.runs.flatMap((log) =>
    log.results
      .filter(
        ({ kind, baselineState }) =>
          kind !== "pass" && kind !== "notApplicable" && baselineState !== "absent",
      )
      .map((found) => candidateFrom(log, found, roots)),
  );
}

/** What the tools say that they could not analyse, by file. One that did not finish is a problem, and any other a warning. */
export function sarifTrouble(
  sarif: z.infer<typeof sarifSchema>,
  roots: readonly string[],
): { problems: Problem[]; warnings: string[] } {
  const [problems, warnings]: [Problem[], string[]] = [[], []];
  for (const [runIndex, log] of sarif.runs.entries()) {
    for (const [index, call] of (log.invocations ?? []).entries()) {
      const notes = [...call.toolExecutionNotifications, ...call.toolConfigurationNotifications]
        .filter((note) => note.level !== "note" && note.level !== "none")
        .map(({ locations, message: said }) => {
          const file = fileOf(log, locations?.[0]?.physicalLocation?.artifactLocation ?? {}, roots);
          const words = shorten(said?.text?.trim().split("\n")[0] || "no reason given", 300);
          return file ? `${shorten(file, 300)} (${words})` : words;
        });
      const named = someOf([...new Set(notes)], 10);
      const path = `runs[${runIndex}].invocations[${index}].executionSuccessful`;
      if (call.executionSuccessful === false)
        problems.push({
          path,
          message: `is false: the tool says that it did not finish${named && `: ${named}`}`,
        });
      else if (named)
        warnings.push(
          `${shorten(log.tool.driver.name, 80)} may not have analysed everything. Its log says: ${named}`,
        );
    }
  }
  return { problems, warnings };
}
