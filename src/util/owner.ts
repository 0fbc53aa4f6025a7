import { hash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { systemCode } from "./errors.js";
import { shortHash } from "./text.js";

/** Linux tells more about a process than its id. Elsewhere these reads fail, and the id has to do. */
function fromProc(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** A process id means something only on one host, and in one container. */
let machineName: string | undefined;

function machine(): string {
  machineName ??= shortHash(hash("sha256", hostname() + fromProc(() => readlinkSync("/proc/self/ns/pid"))));
  return machineName;
}

function describeProcess(pid: number): { zombie: boolean; started: string } {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { zombie: fields[0] === "Z", started: fields[19] ?? "0" };
}

let self: string | undefined;

/** A name that no other operation has, from which a later process can tell whether this one still runs. */
export function newOwnerName(): string {
  self ??= [machine(), process.pid, describeProcess(process.pid).started].join("-");
  return `${self}-${Math.random().toString(36).slice(2)}`;
}

/** Of a process on another machine, or in a container since restarted, nothing can be known. */
export function ownerState(ownerName: string): "ended" | "running" | "unknown" {
  const [host, pid, started] = ownerName.split("-");
  if (host !== machine() || !Number(pid)) return "unknown";
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") return "ended";
  }
  const now = describeProcess(Number(pid));
  // Without a start time, the id may have gone to another process.
  if (now.started === "0") return "unknown";
  return now.zombie || now.started !== started ? "ended" : "running";
}
