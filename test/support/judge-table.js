// Cases for the pure judge. A change is `{path: version}`; version 0 is the base's, and a path that starts with "new" is not in the base.

import { Evidence } from "../../src/gate/evidence/evidence.js";
import { NO_FACTS } from "../../src/gate/read/git-facts.js";
import { judge } from "../../src/gate/rules/judge.js";
import { Relations } from "../../src/gate/rules/relations.js";
import { assembleLineage } from "../../src/ledger/lineage.js";
import { deliveryLineage, sha256 } from "../../src/records/identity.js";
import { outlineOf } from "../../src/records/outline.js";
import { EMPTY_REQUEST, sealDelivery } from "../../src/records/snapshot.js";
import { termsOf } from "../../src/records/terms.js";
import { policyOf } from "../../src/settings/policy.js";
import { DEFAULT_SETTINGS } from "../../src/settings/settings.js";
import { groupBy } from "../../src/util/groups.js";
import { finding } from "./repo.js";

const BASE = "b".repeat(40);
const blob = (path, version) => sha256(`${path} ${version}`).slice(0, 40);
const isInBase = (path) => !path.startsWith("new");

function changesOf(files) {
  return Object.entries(files).map(([path, version]) => ({
    path,
    old_mode: isInBase(path) ? "100644" : "000000",
    old_id: isInBase(path) ? blob(path, 0) : "0".repeat(40),
    new_mode: "100644",
    new_id: blob(path, version),
  }));
}

export const blocker = (id, file, more) => finding({ id, location: `${file}:1`, ...more });
export const debt = (id, file, more) => blocker(id, file, { return_route: "debt_follow_up", ...more });

/** `more` has `goal`, `spec` (the version of the one source), `scope`, and keys of the annex. */
export const review = (files, findings = [], more = {}) => ({
  kind: "review-report",
  files,
  findings,
  ...more,
});
export const closeout = (files, more = { fixed: [] }) => ({ kind: "closeout", files, ...more });
export const approval = (files) => ({ kind: "approval", files });
/** About the newest review so far. */
export const decision = (id, state) => ({ kind: "override", id, decision: state });

function storedRecord(step, earlier) {
  const { kind, files = {}, findings, goal = "g", spec = 0, scope = [], id, resolved, ...notes } = step;
  const own = earlier.filter(({ record }) => record.subject === goal);
  const reports = own.filter(({ record }) => record.kind === "review-report");
  const place = { locator: "repo:.", actual_base_ref: "main", fixed_point_sha: BASE, head_identity: BASE };
  const sources = [{ path: "SPEC.md", hash: sha256(`spec ${spec}`) }];
  const { manifest, ...snapshot } = sealDelivery(place, changesOf(files), "bounds", sources);
  const last = reports.at(-1)?.sha256;
  const said = { owner: "Lead", rationale: "Known." };
  const results = {
    closeout: { report_sha256: last, validation: { command: "true", outcome: "passed" } },
    approval: said,
    override: { form: "accept", record_sha256: last, findings: [id], reverse_if: [], evidence: [], ...said },
  };
  const mended = resolved?.map((named) => ({ id: named, note: "Mended.", goal, record: last }));
  const name = `record-${earlier.length + 1}`;
  const record = {
    kind,
    lineage: deliveryLineage(goal),
    runId: name,
    ordinal: kind === "review-report" ? reports.length + 1 : null,
    previous: own.at(-1)?.sha256 ?? null,
    reviewedAt: `20260101T0000${10 + earlier.length}Z`,
    subject: goal,
    reviewer: null,
    authority: { ...snapshot, findings },
    annex: { format: 1, manifest, request: { ...EMPTY_REQUEST, scope }, resolved: mended, ...notes },
    result: results[kind],
  };
  record.terms = termsOf(record.annex);
  const file = { path: name, blob: name, lineagePrefix: goal, anchors: [], tips: [], formerTips: [] };
  return { ...file, sha256: sha256(name), record, fault: null, indexed: { outline: outlineOf(record) } };
}

/** The judge's answer on a head, after these records. */
export function judged(steps, head, { spec = 0, author = "Dev <dev@example.invalid>", ...settings } = {}) {
  const stored = [];
  for (const step of steps) stored.push(storedRecord(step, stored));
  const goals = [...new Set(stored.map(({ record }) => record.subject))];
  const lineages = goals.map((goal) =>
    assembleLineage(stored.filter(({ record }) => record.subject === goal)),
  );
  const changes = changesOf(head);
  const fileAt = (_head, path) =>
    path in head || isInBase(path) ? { path, mode: "100644", id: blob(path, head[path] ?? 0) } : null;
  const change = { from: BASE, head: "head", changes, relationOf: () => "in_change" };
  const onBranch = { fingerprints: new Set(), brings: () => true, isInBase: () => false, isHeld: () => true };
  const evidence = new Evidence(groupBy(stored, ({ lineagePrefix }) => lineagePrefix));
  const relations = new Relations({ ...change, ...onBranch }, evidence);
  return judge({
    lineages,
    about: lineages,
    policy: policyOf({ ...DEFAULT_SETTINGS, ...settings }),
    facts: { ...NO_FACTS, fileAt, sourceHash: () => sha256(`spec ${spec}`) },
    change,
    gate: {
      relations,
      advice: [],
      signatureBlobs: new Set(),
      strict: false,
      toolFiles: new Set(),
      commits: [{ author, changes }],
    },
  });
}
