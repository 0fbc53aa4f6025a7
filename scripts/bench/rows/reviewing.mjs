// The commands of one review.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterReview, text, tool, usualLedger } from "../jobs.mjs";
import { commitAnew, GOAL, LEDGER_BRANCH, restore } from "../repositories.mjs";

function plainCommit(cwd) {
  const files = ["reports/2026-01/report.md", "reports/2026-01/index.md", "wiki-log.md"];
  return {
    cwd,
    before() {
      restore(cwd);
      mkdirSync(join(cwd, dirname(files[0])), { recursive: true });
      for (const file of files) writeFileSync(join(cwd, file), `${file} ${Math.random()}\n`.repeat(100));
    },
    commands: [
      ["git", "add", "--", ...files],
      ["git", "commit", "--quiet", "--message", "Add a report", "--only", "--", ...files],
    ],
  };
}

export function reviewingRows(repositories, { records, files, changed, findings, fewFindings }) {
  const write = (cwd, { count = 1, flags = [] } = {}) =>
    tool(cwd, ["write", repositories.resultFile(count), "--goal", GOAL, ...flags], {
      before() {
        restore(cwd);
        commitAnew(cwd);
      },
      expect: (envelope) => !envelope.reused && envelope.finding_ids.length === count,
    });
  const reviewed = (command) => (cwd) => {
    repositories.review(cwd);
    return afterReview(cwd, command);
  };
  const ledger = (count) => usualLedger(repositories, count);
  const small = () => repositories.tree(20, 3, 20);

  const againstEmpty = (command, job, target) => ({
    id: `${command}-records`,
    work: `\`${command}\`, ${text(records)} records`,
    baseline: "the same with none",
    target,
    jobs: async () => ({ work: job(await ledger(records)), baseline: job(await ledger(0)) }),
  });
  const amongFiles = (id, where, target, flags) => ({
    id,
    work: `\`write\` to ${where}, ${text(files)} files`,
    baseline: "`git add` and `git commit --only` of three files",
    target,
    async jobs() {
      const cwd = await repositories.tree(files, 3, 2);
      return { work: write(cwd, { flags }), baseline: plainCommit(cwd) };
    },
  });

  return [
    {
      id: "write-small",
      work: "`write`, small repository",
      baseline: "`node -e 0`",
      target: 5,
      jobs: async () => ({
        work: write(await small()),
        baseline: { commands: [[process.execPath, "-e", "0"]] },
      }),
    },
    againstEmpty("write", write, 1.5),
    againstEmpty("status", reviewed("status"), 2.5),
    againstEmpty("resume", reviewed("resume")),
    amongFiles("write-checked-out", "the checked-out branch", 0.8, []),
    amongFiles("write-ledger-branch", "a ledger branch", 0.5, ["--ref", LEDGER_BRANCH]),
    {
      id: "freeze",
      work: `\`freeze\` of a ${text(changed)}-file change`,
      baseline: "`git diff` piped to `sha256sum`",
      target: 0.5,
      async jobs() {
        const cwd = await repositories.tree(changed, changed, 200);
        return {
          work: tool(cwd, ["freeze", "--goal", GOAL], {
            before: () => restore(cwd),
            expect: (frozen) => frozen.files.length === changed,
          }),
          baseline: { cwd, commands: [["bash", "-o", "pipefail", "-c", "git diff main...HEAD | sha256sum"]] },
        };
      },
    },
    {
      id: "write-findings",
      work: `\`write\` of ${text(findings)} findings`,
      baseline: `the same with ${text(fewFindings)}`,
      target: 10,
      async jobs() {
        const cwd = await small();
        return { work: write(cwd, { count: findings }), baseline: write(cwd, { count: fewFindings }) };
      },
    },
  ];
}
