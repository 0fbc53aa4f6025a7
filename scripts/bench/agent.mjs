// A stand-in for Claude Code that finds nothing, and notes the size of each request in the file that it is given.
import { appendFileSync, readFileSync } from "node:fs";

const request = readFileSync(0);
appendFileSync(process.argv[2], `${request.length}\n`);
const [, snapshot_hash] = /snapshot_hash\W+([0-9a-f]{64})/.exec(String(request));
const result = JSON.stringify({ snapshot_hash, findings: [] });
console.log(JSON.stringify({ type: "result", is_error: false, result }));
