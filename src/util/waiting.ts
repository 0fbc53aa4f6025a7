import { channel } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";

/** Carries `{ message }` for each wait that a person would notice. The command prints them. */
export const WAIT_CHANNEL = "review-report:wait";

const NOTICEABLE_MS = 1_500;

export function pause(): Promise<void> {
  return sleep(10 + Math.random() * 40);
}

/** Says what is waited for, if the work takes long. It is said once. */
export async function waitingFor<T>(what: string | (() => string | undefined), work: Promise<T>): Promise<T> {
  const timer = setInterval(() => {
    const cause = typeof what === "string" ? what : what();
    if (cause === undefined) return;
    clearInterval(timer);
    channel(WAIT_CHANNEL).publish({ message: `Waiting for ${cause}.` });
  }, NOTICEABLE_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
  }
}
