// The commands that read a whole history.
import { sourcePath } from "../content.mjs";
import { afterReview, floor, text, tool, usualLedger } from "../jobs.mjs";
import { commitAnew, restore } from "../repositories.mjs";

function afterNewCommit(cwd) {
  restore(cwd);
  commitAnew(cwd);
}

// Some of the ledger's deliveries stay blocked, and the change on top has no review, so two of these exit with 1.
const JOBS = {
  audit: (cwd, count) => tool(cwd, ["audit"], { expect: ({ ok, records }) => ok && records === count }),
  "check --each": (cwd, count) =>
    tool(cwd, ["check", "--each"], {
      exitCode: 1,
      before: () => afterNewCommit(cwd),
      expect: ({ commits }) => commits.length === 2 * count + 3,
    }),
  coverage: (cwd, count) =>
    tool(cwd, ["coverage"], {
      exitCode: 1,
      before: () => afterNewCommit(cwd),
      expect: ({ files, records }) => files.length > count && records.length > 0,
    }),
};

export function auditingRows(repositories, { records, manyRecords, deliveries, fewDeliveries }) {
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
    memoryTarget,
    runs: command === "audit" ? 3 : 1,
    async jobs() {
      // Every version of the month indexes would come to tens of gigabytes, so both ledgers go without.
      const job = async (count) => JOBS[command](await restored(repositories.ledger(count)), count);
      return { work: await job(manyRecords), baseline: await job(records) };
    },
  });

  return [
    {
      id: "audit-full",
      work: `full \`audit\`, ${among}`,
      baseline: "the read floor plus `git log --raw`",
      async jobs() {
        const cwd = await ledger();
        return { work: JOBS.audit(cwd, records), baseline: floor(cwd, "--log") };
      },
    },
    {
      id: "audit-signed",
      work: `\`audit --require-signed\`, ${among}, each signed with Ed25519`,
      baseline: "`audit` of the same, unsigned",
      target: 2,
      async jobs() {
        const cwd = await restored(repositories.ledger(records, { changed: 100, isSigned: true }));
        const { expect } = JOBS.audit(cwd, records);
        return {
          work: tool(cwd, ["audit", "--require-signed"], { expect }),
          baseline: JOBS.audit(await ledger(), records),
        };
      },
    },
    againstAudit("each", "check --each", "history"),
    againstAudit("coverage", "coverage", "tree"),
    {
      id: "blame",
      work: `\`blame\` of one file, ${among}`,
      baseline: "`git blame --first-parent` three times, and a `status`",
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
    {
      id: "hot-file",
      work: `\`coverage\` of one file that ${deliveries} overlapping deliveries edit, with a ledger branch`,
      baseline: `the same with ${fewDeliveries}`,
      target: 12,
      runs: 5,
      async jobs() {
        const job = async (count) => {
          const cwd = await repositories.hotFile(count);
          const gaps = Math.floor(count / 6);
          const expect = ({ files }) =>
            files.at(-1).records.length === count && files.at(-1).gaps.length === gaps;
          return tool(cwd, ["coverage"], {
            exitCode: gaps > 0 ? 1 : 0,
            before: () => commitAnew(cwd),
            expect,
          });
        };
        return { work: await job(deliveries), baseline: await job(fewDeliveries) };
      },
    },
    growth("audit", "audit"),
    growth("coverage", "coverage", 768),
  ];
}
