import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/agents/*.test.js"],
    testTimeout: 300_000,
    reporters: ["verbose"],
    setupFiles: ["test/support/environment.js"],
  },
});
