import type { CommandLoader } from "./added.js";
import { addedCommands } from "./added.js";

interface CommandGroup {
  /** Its heading in the help, which says who uses these commands. */
  heading: string;
  commands: Record<string, CommandLoader>;
}

/** In the order of the help. Each command loads only when it is asked for, which keeps every start quick. */
export const GROUPS: readonly CommandGroup[] = [
  {
    heading: "Reviewing (for authors and their agents):",
    commands: {
      run: () => import("./commands/run.js"),
      freeze: () => import("./commands/freeze.js"),
      diff: () => import("./commands/diff.js"),
      write: () => import("./commands/write.js"),
      status: () => import("./commands/status.js"),
      check: () => import("./commands/check.js"),
      fix: () => import("./commands/fix.js"),
      validate: () => import("./commands/validate.js"),
      resume: () => import("./commands/resume.js"),
      lint: () => import("./commands/lint.js"),
      schema: () => import("./commands/schema.js"),
      mcp: () => import("./commands/mcp.js"),
    },
  },
  {
    heading: "Deciding (for the person who answers for a change):",
    commands: {
      findings: () => import("./commands/findings.js"),
      approve: () => import("./commands/approve.js"),
      override: () => import("./commands/override.js"),
    },
  },
  {
    heading: "Auditing (for release managers and auditors):",
    commands: {
      coverage: () => import("./commands/coverage.js"),
      blame: () => import("./commands/blame.js"),
      audit: () => import("./commands/audit.js"),
      verify: () => import("./commands/verify.js"),
      list: () => import("./commands/list.js"),
      show: () => import("./commands/show.js"),
      stats: () => import("./commands/stats.js"),
      site: () => import("./commands/site.js"),
      export: () => import("./commands/export.js"),
    },
  },
  {
    heading: "Other kinds (for reviews that have commands of their own):",
    commands: addedCommands,
  },
  {
    heading: "Upkeep (for whoever looks after the repository):",
    commands: {
      init: () => import("./commands/init.js"),
      doctor: () => import("./commands/doctor.js"),
      ci: () => import("./commands/ci.js"),
      hooks: () => import("./commands/hooks.js"),
      sync: () => import("./commands/sync.js"),
      reindex: () => import("./commands/reindex.js"),
    },
  },
];
