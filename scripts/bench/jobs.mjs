// The jobs that several rows share, and the sizes that they run at.
import { fileURLToPath } from "node:url";
import { CLI } from "./product.mjs";
import { commitAnew, GOAL } from "./repositories.mjs";

const READ_FLOOR = fileURLToPath(new URL("read-floor.mjs", import.meta.url));

export const tool = (cwd, args, rest) => ({
  cwd,
  commands: [[process.execPath, CLI, ...args, "--json"]],
  ...rest,
});

export const floor = (cwd, ...flags) => ({ cwd, commands: [[process.execPath, READ_FLOOR, ...flags]] });

/** `status` or `resume`, where the change has had its review. */
export const afterReview = (cwd, command) =>
  tool(cwd, [command, "--goal", GOAL], {
    before: () => commitAnew(cwd),
    expect: ({ state }) => state === "review_routed",
  });

export const text = (number) => number.toLocaleString("en-US");

export function sizesAt(scale) {
  const full = {
    records: 1e4,
    manyRecords: 1e5,
    files: 1e5,
    changed: 5e3,
    findings: 1e4,
    fewFindings: 1e3,
    deliveries: 500,
    fewDeliveries: 50,
  };
  const scaled = Object.entries(full).map(([name, size]) => [name, Math.max(3, Math.round(size * scale))]);
  return Object.fromEntries(scaled);
}

/** One ledger serves every row of that size, and the site. */
export const usualLedger = (repositories, records) => repositories.ledger(records, { changed: 100 });
