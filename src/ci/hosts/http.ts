// How both hosts' APIs are called: a rate limit is waited out, and only what is safe to repeat is sent again.

import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { messageOf, type ReviewReportError, refusal } from "../../util/errors.js";
import { shorten } from "../../util/text.js";

const TRIES = 4;
const LONGEST_WAIT_MS = 300_000;
const SILENCE_MS = 60_000;

/** How long a refusal asks us to wait. Null when it is no rate limit. */
async function waitAskedFor(response: Response): Promise<number | null> {
  const { status, headers } = response;
  if (status !== 403 && status !== 429) return null;
  if (headers.has("retry-after")) return Number(headers.get("retry-after")) * 1000;
  if (headers.get("x-ratelimit-remaining") === "0")
    return Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now();
  return status === 429 || /rate limit/i.test(await response.clone().text()) ? 60_000 : null;
}

/** A comment whose reply is lost may have been posted all the same. A query or a status can be sent twice. */
function isSafeToRepeat(url: string, { method = "GET" }: RequestInit): boolean {
  return method !== "POST" || /\/graphql$|\/statuses\/\w+$/.test(url);
}

export async function patientFetch(url: string, request: RequestInit = {}): Promise<Response> {
  for (let tries = 1; ; tries++) {
    const sending = fetch(url, { ...request, signal: AbortSignal.timeout(SILENCE_MS) });
    const response = await sending.catch(() => null);
    const isLost = !response || response.status >= 500;
    const pause = isSafeToRepeat(url, request) ? 250 * 2 ** tries : null;
    const wait = isLost ? pause : await waitAskedFor(response);
    if (wait === null || !(wait <= LONGEST_WAIT_MS) || tries === TRIES) return sending;
    await sleep(Math.max(wait, 0));
  }
}

/** The HTTP status of a failed call, if it got one. */
export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number } | null)?.status;
}

export function hostFailure(what: string, cause: unknown): ReviewReportError {
  const status = statusOf(cause);
  const hint =
    status === 401 || status === 403 || status === 404
      ? "Give the token the rights that docs/team.md lists, and try again."
      : "Try again.";
  const message = `The host did not answer ${what}: ${shorten(messageOf(cause), 300)}`;
  return Object.assign(refusal("remote_failed", message, hint), { status });
}

/** Makes a call, and gives its reply in the form that we rely on. */
export async function replyTo<T>(what: string, form: z.ZodType<T>, call: () => Promise<unknown>): Promise<T> {
  try {
    return form.parse(await call());
  } catch (error) {
    throw hostFailure(what, error);
  }
}

/** Null where the call fails with one of these statuses. */
export function unless<T>(statuses: readonly number[], call: Promise<T>): Promise<T | null> {
  return call.catch((error: unknown) =>
    statuses.includes(statusOf(error) ?? 0) ? null : Promise.reject(error),
  );
}
