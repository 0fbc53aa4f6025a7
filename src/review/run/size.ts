// What a run would send, before it sends anything.

import { basename } from "node:path";
import type { Ledger } from "../../ledger/ledger.js";
import type { IdleRole, NotShown } from "../../records/evidence.js";
import { refusal } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { notShownWarnings } from "../target/changes.js";
import type { Call } from "./compose.js";
import { keyOf } from "./kept-answers.js";
import { nameOf } from "./plan.js";
import type { Prepared } from "./prepare.js";
import { typedCommand } from "./prepare.js";
import type { Role } from "./roles.js";

export interface PlannedCall {
  role: Role;
  name: string;
  /** A preset, or a command's program. */
  agent: string;
  /** The size of its request. */
  bytes: number;
  /** Its answer is there already, so it will not be made. */
  kept: boolean;
}

export interface RunPlan {
  calls: PlannedCall[];
  /** The verifier's call, which is made only if there is something to verify. It grows by what the others raise. */
  verifier: PlannedCall | null;
  /** The sum of the requests that will be sent, without the verifier's. */
  bytes: number;
  /** Above this, the run asks first. */
  confirm_above_bytes: number;
  not_called: IdleRole[];
  /** The SHA-256 of the report since which the agents would read; null when they would read the whole change. */
  read_since: string | null;
  not_shown: NotShown[];
  warnings: string[];
}

/** About five million tokens. */
const CONFIRM_ABOVE_BYTES = 12_000_000;

export function emptyPlan({ settings }: Ledger, warnings: string[]): RunPlan {
  const confirm_above_bytes = settings.reviewers.confirm_above_bytes ?? CONFIRM_ABOVE_BYTES;
  return {
    calls: [],
    verifier: null,
    bytes: 0,
    confirm_above_bytes,
    not_called: [],
    read_since: null,
    not_shown: [],
    warnings,
  };
}

export function describePlan({
  plan,
  verifier,
  kept,
  briefing,
  options,
  account,
  freeze,
}: Prepared): RunPlan {
  const describe = (call: Call): PlannedCall => ({
    role: call.role,
    name: nameOf(call, plan.calls),
    agent: typeof call.command === "string" ? call.command : basename(call.command[0] ?? ""),
    bytes: Buffer.byteLength(call.request),
    kept: !options.fresh && kept.read(keyOf(call)) !== null,
  });
  const calls = plan.calls.map(describe);
  const unshown = notShownWarnings(plan.notShown, "The reviewers'", "");
  return {
    ...emptyPlan(briefing.ledger, [...freeze.frozen.warnings, ...account.warnings, ...unshown]),
    calls,
    verifier: verifier
      ? describe(plan.verifierCall(verifier, { candidates: [], remarks: [], must_answer: [] }))
      : null,
    bytes: calls.reduce((sum, call) => sum + (call.kept ? 0 : call.bytes), 0),
    not_called: plan.notCalled,
    read_since: plan.readSince ?? null,
    not_shown: plan.notShown,
  };
}

export function describeSize({ calls, bytes }: RunPlan): string {
  return `${count(calls.filter(({ kept }) => !kept).length, "call")} with ${bytes.toLocaleString("en-US")} bytes of requests`;
}

/** A wrong base, or a folder committed by mistake, must not spend an account's budget unasked. */
export async function requireAgreedSize(prepared: Prepared): Promise<void> {
  const { options, flags } = prepared;
  const plan = describePlan(prepared);
  if (options.yes || plan.bytes <= plan.confirm_above_bytes || (await options.confirm?.(plan))) return;
  const message = `This review takes ${describeSize(plan)}, and reviewers.confirm_above_bytes is ${plan.confirm_above_bytes.toLocaleString("en-US")}. No call was made.`;
  const [dry, agreed] = [
    typedCommand(options, { "dry-run": true }),
    typedCommand({ ...options, yes: true }, flags),
  ];
  throw refusal("invalid_input", message, `To go on, run \`${agreed}\`. \`${dry}\` lists the calls.`);
}
