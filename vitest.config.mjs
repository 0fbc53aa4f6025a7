import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

// Vitest starts the largest files first. These are small and slow, and would keep one core busy long after the rest.
const SLOW =
  /\/(?:simulation|github[\w-]*|gitlab|set-up|workflows|install|model|crash|loop[\w-]*|new-kind|surface|extremes|site-pages|site-answers|site-jobs|hints)\.test\.js$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((left, right) => isSlow(right) - isSlow(left));
  }
}

/** The dots would hide which tests did not run, and why. */
const skipReasons = {
  onTestRunEnd(modules) {
    for (const module of modules)
      for (const test of module.children.allTests("skipped")) {
        const { note } = test.result();
        if (note) console.log(`Skipped (${note}): ${module.relativeModuleId} > ${test.fullName}`);
      }
  },
};

const project = (name, more) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.js`], ...more },
});

// Most of the time goes on starting Git, and each start copies the worker's page tables.
// Fewer threads and larger pages make that cheaper.
const DRIVES_THE_BUILD = {
  globalSetup: ["test/support/build.js"],
  execArgv: ["--single-threaded", "--max-semi-space-size=4"],
  env: { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=4194304" },
};

export default defineConfig({
  test: {
    projects: [
      // These start few processes and make much garbage, so Node's own settings suit them.
      project("unit", { setupFiles: ["src/kinds/register.ts"] }),
      project("e2e", DRIVES_THE_BUILD),
      project("package", DRIVES_THE_BUILD),
      project("hosts", { ...DRIVES_THE_BUILD, include: ["test/hosts/*.test.js"] }),
    ],
    globalSetup: ["test/support/isolate.js"],
    // No test mocks a module, so files share a worker, and the code that it has warmed.
    isolate: false,
    // Most tests wait on real processes, and no test is a measure of speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: Math.max(availableParallelism(), 2),
    // Node loads the built library itself, which is quicker and smaller than through Vite.
    server: { deps: { external: [/\/dist\/library\//] } },
    sequence: { sequencer: SlowFirst },
    reporters: ["dot", skipReasons],
    setupFiles: ["test/support/environment.js"],
  },
});
