// Reads a request in either of its forms, as a stand-in for a model must.
// The stand-ins start by the thousand. Each saves a quarter of its time as CommonJS that loads no streams or sockets.

/** An agent's request is text, with one line of JSON for each key. Its `patch` is the numbered change. */
function readRequest(input) {
  if (!input.startsWith("# ")) return JSON.parse(input);
  const fields = [...input.matchAll(/^([a-z_]+): (["[{].*)$/gm)].map(([, key, json]) => [
    key,
    JSON.parse(json),
  ]);
  const patch = /^# The change\n[\s\S]*?^(### [\s\S]*?)^# /m.exec(input)?.[1] ?? null;
  const empty = { candidates: [], must_answer: [], not_shown: [], in_files: {} };
  return { ...empty, ...Object.fromEntries(fields), patch };
}

function sleep(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

module.exports = { readRequest, sleep };
