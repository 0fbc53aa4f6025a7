import type { CommandLoader } from "./added.js";
import { addedCommands } from "./added.js";

interface CommandGroup {
  /** Its heading in the help. */
  heading: string;
  commands: Record<string, CommandLoader>;
}

/** In the order of the help. Each command loads only when it is asked for, which keeps every start quick. */
export const GROUPS: readonly CommandGroup[] = [
  {
    heading: "Every day:",
    commands: {
      run: () => import("./commands/run.js"),
      check: () => import("./commands/check.js"),
      status: () => import("./commands/status.js"),
      findings: () => import("./commands/findings.js"),
      show: () => import("./commands/show.js"),
    },
  },
  {
    heading: "Setting up:",
    commands: {
      init: () => import("./commands/init.js"),
      doctor: () => import("./commands/doctor.js"),
      hooks: () => import("./commands/hooks.js"),
      ci: () => import("./commands/ci.js"),
      mcp: () => import("./commands/mcp.js"),
    },
  },
  {
    heading: "Reviewing by hand:",
    commands: {
      freeze: () => import("./commands/freeze.js"),
      diff: () => import("./commands/diff.js"),
      write: () => import("./commands/write.js"),
      lint: () => import("./commands/lint.js"),
      schema: () => import("./commands/schema.js"),
    },
  },
  {
    heading: "Fixing by hand:",
    commands: {
      validate: () => import("./commands/validate.js"),
      fix: () => import("./commands/fix.js"),
      resume: () => import("./commands/resume.js"),
    },
  },
  {
    heading: "Deciding:",
    commands: {
      approve: () => import("./commands/approve.js"),
      override: () => import("./commands/override.js"),
    },
  },
  {
    heading: "Proving a release:",
    commands: {
      coverage: () => import("./commands/coverage.js"),
      audit: () => import("./commands/audit.js"),
      blame: () => import("./commands/blame.js"),
      verify: () => import("./commands/verify.js"),
    },
  },
  {
    heading: "The ledger:",
    commands: {
      list: () => import("./commands/list.js"),
      stats: () => import("./commands/stats.js"),
      site: () => import("./commands/site.js"),
      export: () => import("./commands/export.js"),
      sync: () => import("./commands/sync.js"),
      reindex: () => import("./commands/reindex.js"),
    },
  },
  { heading: "Other reviews:", commands: addedCommands },
];
