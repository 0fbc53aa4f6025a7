import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readTicket, seal, sealOf, ticketText, unseal } from "../../../src/ci/ticket.ts";
import { PRESETS } from "../../../src/review/agents/presets/all.ts";

const target = {
  number: 7,
  head: "a",
  base: "main",
  baseCommit: "b",
  goal: "pr-7",
  supersedes: [],
  reviewed: [],
};
const ticket = { ...target, signer: "ssh-ed25519 AAAA", seal: sealOf("the key") };

test("an answer opens only with the signing key, for its own ticket and unaltered, and its size tells nothing", () => {
  const answer = { failure: "A blocker. ".repeat(500) };
  const sealed = seal(readTicket(ticketText(ticket)), answer);
  expect(unseal(ticket, "the key", sealed)).toEqual(answer);
  expect([sealed.includes("blocker"), sealed.length]).toEqual([false, seal(ticket, {}).length]);
  expect(unseal(ticket, "another key", sealed)).toBeUndefined();
  expect(unseal({ ...ticket, head: "c" }, "the key", sealed)).toBeUndefined();
  sealed[100] ^= 1;
  for (const bytes of [sealed, Buffer.alloc(0)]) expect(unseal(ticket, "the key", bytes)).toBeUndefined();
});

test("CI installs the version of each agent that is tested", () => {
  const tested = readFileSync(new URL("../../agents/isolated.js", import.meta.url), "utf8");
  for (const { installs, version } of Object.values(PRESETS))
    expect(tested).toContain(`"${installs}@${version}"`);
});
