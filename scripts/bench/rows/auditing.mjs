// The commands that read a whole history.
import { sourcePath } from "../content.mjs";
import { afterReview, floor, text, tool, usualLedger } from "../jobs.mjs";
import { restore } from "../repositories.mjs";

const MOST_MIB = 384;

// Some of the ledger's deliveries stay blocked, and the change on top has no review, so two of these exit with 1.
const JOBS = {
  audit: (cwd, count) => tool(cwd, ["audit"], { expect: ({ ok, records }) => ok && records === count }),
  "check --each": (cwd, count) =>
    tool(cwd, ["check", "--each"], {
      exitCode: 1,
      expect: ({ commits }) => commits.length === 2 * count + 2,
    }),
  coverage: (cwd, count) =>
    tool(cwd, ["coverage"], {
      exitCode: 1,
      expect: ({ files, records }) => files.length > count && records.length > 0,
    }),
};

export function auditingRows(repositories, { records, manyRecords }) {
  const among = `${text(records)} records`;
  const restored = async (building) => {
    restore(await building);
    return building;
  };
  const ledger = () => restored(usualLedger(repositories, records));

  const againstAudit = (id, command, what) => ({
    id,
    work: `\`${command}\` of the whole ${what}, ${among}`,
    baseline: "`audit`",
    target: 3,
    runs: 5,
    async jobs() {
      const cwd = await ledger();
      return { work: JOBS[command](cwd, records), baseline: JOBS.audit(cwd, records) };
    },
  });
  const growth = (id, command, memoryTarget) => ({
    id: `${id}-growth`,
    work: `\`${command}\`, ${text(manyRecords)} records`,
    baseline: `the same at ${text(records)}`,
    target: 12,
    memoryTarget,
    runs: command === "audit" ? 3 : 1,
    async jobs() {
      // Every version of the month indexes would come to tens of gigabytes, so both ledgers go without.
      const job = async (count) =>
        JOBS[command](await restored(repositories.ledger(count, { reportsAlone: true })), count);
      return { work: await job(manyRecords), baseline: await job(records) };
    },
  });

  return [
    {
      id: "audit-full",
      work: `full \`audit\`, ${among}`,
      baseline: "the read floor plus `git log --raw`",
      target: 1.55,
      async jobs() {
        const cwd = await ledger();
        return { work: JOBS.audit(cwd, records), baseline: floor(cwd, "--log") };
      },
    },
    againstAudit("each", "check --each", "history"),
    againstAudit("coverage", "coverage", "tree"),
    {
      id: "blame",
      work: `\`blame\` of one file, ${among}`,
      baseline: "`git blame --first-parent` three times, and a `status`",
      target: 1,
      runs: 5,
      async jobs() {
        const cwd = await ledger();
        repositories.review(cwd);
        const file = sourcePath(0);
        const gitBlame = ["git", "blame", "--first-parent", "--", file];
        const status = afterReview(cwd, "status");
        return {
          work: tool(cwd, ["blame", file], { expect: ({ lines }) => lines.some(({ record }) => record) }),
          baseline: { ...status, commands: [gitBlame, gitBlame, gitBlame, ...status.commands] },
        };
      },
    },
    growth("audit", "audit", MOST_MIB),
    growth("each", "check --each", MOST_MIB),
    growth("coverage", "coverage"),
  ];
}
