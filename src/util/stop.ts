const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface StopHandling {
  /** Runs at every stop signal, even when the program that uses the library handles it and goes on. */
  atSignal?(): void;
  /** Runs when the process is about to end, so it cannot wait for anything. */
  beforeEnd?(): void;
}

const handlings = new Set<StopHandling>();
let unfinishedSteps = 0;
let postponed: NodeJS.Signals | undefined;

function stopListening(): void {
  for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
  process.off("exit", cleanUp);
}

function listen(): void {
  stopListening();
  // Ours goes first, and then steps aside: some libraries act only when theirs is the last listener.
  for (const signal of STOP_SIGNALS) process.prependListener(signal, onSignal);
  process.on("exit", cleanUp);
}

function cleanUp(): void {
  for (const handling of [...handlings].reverse()) {
    handlings.delete(handling);
    try {
      handling.beforeEnd?.();
    } catch {
      // The process is ending, and the other clean-ups must still run.
    }
  }
}

function end(signal: NodeJS.Signals): void {
  cleanUp();
  stopListening();
  process.kill(process.pid, signal);
}

function onSignal(signal: NodeJS.Signals): void {
  for (const handling of handlings) handling.atSignal?.();
  if (process.listenerCount(signal) > 1) {
    process.off(signal, onSignal);
    setImmediate(() => handlings.size > 0 && listen());
  } else if (unfinishedSteps > 0 && !postponed) postponed = signal;
  else end(signal);
}

/** The one handler of SIGINT, SIGTERM and SIGHUP. Gives a function that withdraws the handling. */
export function onStop(handling: StopHandling): () => void {
  if (handlings.size === 0) listen();
  handlings.add(handling);
  return () => {
    const wasThere = handlings.delete(handling);
    if (wasThere && handlings.size === 0) stopListening();
  };
}

/** A first stop signal waits until this short step is over. A second does not. */
export async function withoutStopping<T>(step: () => Promise<T>): Promise<T> {
  unfinishedSteps++;
  try {
    return await step();
  } finally {
    unfinishedSteps--;
    if (unfinishedSteps === 0 && postponed) end(postponed);
  }
}
