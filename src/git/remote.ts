import { hasCode } from "../util/errors.js";
import { onStop } from "../util/stop.js";
import { waitingFor } from "../util/waiting.js";
import { commandBatches } from "./command-line.js";
import type { Ref } from "./refs.js";
import { remoteFailure, SILENCE_LIMIT_MS } from "./remote-failure.js";
import type { Repository } from "./repository.js";

async function runRemote(
  repo: Repository,
  remote: string,
  args: string[],
  hookEnv: NodeJS.ProcessEnv = {},
): Promise<string> {
  const { simpleGit } = await import("simple-git");
  const env = { ...repo.git.env, ...hookEnv };
  const [command = ""] = args;
  const stopping = new AbortController();
  // The environment is the user's own, and their SSH command, askpass program or credential helper is how they reach the remote.
  const client = simpleGit({
    baseDir: repo.git.cwd,
    abort: stopping.signal,
    allowEnvironment: Object.keys(env),
    allowConfig: ["*"],
    unsafe: { allowUnsafeConfigEnvCount: true },
    completion: { onClose: true, onExit: false },
    timeout: { block: SILENCE_LIMIT_MS },
    // A pre-push hook gives its reasons on either stream.
    errors: (error, { exitCode, stdOut, stdErr }) =>
      error ??
      (exitCode === 0
        ? undefined
        : Buffer.concat([...stdOut, Buffer.from("\n"), ...stdErr, Buffer.from(` (exit ${exitCode})`)])),
  });
  const forgetStop = onStop({ beforeEnd: () => stopping.abort() });
  try {
    const what = `git ${command} with ${remote}${command === "push" ? ", and any pre-push hook" : ""}`;
    return await waitingFor(what, client.env(env).raw(args));
  } catch (error) {
    throw remoteFailure(command, remote, error);
  } finally {
    forgetStop();
  }
}

function refsIn(listing: string): Ref[] {
  return [...listing.matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(([, id = "", name = ""]) => ({ id, name }));
}

/** `address` is the remote's name, or one of its URLs. */
export async function listBranchesAndTags(repo: Repository, remote: string, address: string): Promise<Ref[]> {
  return refsIn(await runRemote(repo, remote, ["ls-remote", "--refs", "--heads", "--tags", "--", address]));
}

/** The remote's refs that match any of the patterns. */
export async function listRemoteRefs(
  repo: Repository,
  remote: string,
  patterns: readonly string[],
): Promise<Ref[]> {
  return refsIn(await runRemote(repo, remote, ["ls-remote", "--refs", "--", remote, ...patterns]));
}

/** Fetches exactly these refspecs: no pruning, tags or configured mapping can touch another ref. */
export async function fetchRefs(
  repo: Repository,
  remote: string,
  refspecs: readonly string[],
): Promise<void> {
  const flags = [
    "--quiet",
    // One transaction, so that a reference-transaction hook does not run for each of many anchors.
    "--atomic",
    "--no-prune",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--refmap=",
  ];
  for (const batch of commandBatches(refspecs, (refspec) => [refspec]))
    await runRemote(repo, remote, ["fetch", ...flags, "--", remote, ...batch]);
}

export interface Push {
  /** A ref and its commit. For a pattern, both are that pattern. */
  name: string;
  id: string;
  /** Refuse when the remote has this ref already. Otherwise the push must be a fast-forward. */
  createOnly: boolean;
}

// A lease is safe only when empty: one that matches would accept a rewind. A pattern can have none.
const leaseOf = ({ name, createOnly }: Push): string[] =>
  createOnly && !name.endsWith("*") ? [`--force-with-lease=${name}:`] : [];
const refspecOf = ({ id, name }: Push): string => `${id}:${name}`;

export interface PushHook {
  /** Added to the environment of the pre-push hook. */
  env?: NodeJS.ProcessEnv;
  /** Do not run it, because it is what started this push. */
  skip?: boolean;
}

/**
 * Pushes as many refs at once as fit a command line, all or none. On a host that cannot do that, the
 * create-only refs go first, so that whoever loses one of them moves no branch. Nothing is ever forced.
 */
export async function pushRefs(
  repo: Repository,
  remote: string,
  pushes: readonly Push[],
  hook: PushHook = {},
): Promise<void> {
  const plain = ["--no-follow-tags", "--recurse-submodules=no", ...(hook.skip ? ["--no-verify"] : [])];
  const send = async (refs: readonly Push[], ...flags: string[]): Promise<void> => {
    for (const batch of commandBatches(refs, (push) => [...leaseOf(push), refspecOf(push)])) {
      const options = [...flags, ...plain, ...batch.flatMap(leaseOf)];
      await runRemote(repo, remote, ["push", ...options, "--", remote, ...batch.map(refspecOf)], hook.env);
    }
  };
  try {
    await send(pushes, "--atomic");
  } catch (error) {
    if (!hasCode(error, "remote_failed") || !error.message.includes("does not support --atomic")) throw error;
    await send(pushes.filter(({ createOnly }) => createOnly));
    await send(pushes.filter(({ createOnly }) => !createOnly));
  }
}
