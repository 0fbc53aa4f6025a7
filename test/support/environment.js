// No test may depend on the machine's own Git settings.

for (const key of Object.keys(process.env)) {
  if (
    key.startsWith("GIT_") ||
    key === "EMAIL" ||
    key === "REVIEW_REPORT_SIGNING_KEY" ||
    key === "SSH_AUTH_SOCK" ||
    key === "GITHUB_ACTIONS" ||
    key === "GITHUB_STEP_SUMMARY"
  )
    delete process.env[key];
}
process.env.GIT_CONFIG_GLOBAL = "/dev/null";
process.env.GIT_CONFIG_NOSYSTEM = "1";

// A command ends too soon to gain from four helper threads in V8.
process.env.NODE_OPTIONS = "--v8-pool-size=1";

// Extra certificates slow every start of Node, and only npm's downloads use TLS.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.CA_CERTS_FOR_NPM = process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_EXTRA_CA_CERTS;

// The allocator's settings are for the worker alone, which has read them by now.
delete process.env.GLIBC_TUNABLES;
