// A run takes minutes, and many clients cut a call at 60 seconds. So the run goes on between calls, and each waits a while.

import { typedCommand } from "../../review/run/prepare.js";
import { spell } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { sortedJson } from "../../util/text.js";
import { type RunProcess, type RunRequest, startRun } from "./run-process.js";

export const WAIT_SECONDS = { usual: 45, most: 50 };

/** The client's side of one call. */
export interface Caller {
  /** It has given the call up. */
  signal: AbortSignal;
  onProgress(line: string): void;
}

const STILL_GOING =
  "The reviewers are still at work, so there is no verdict yet. Call run again with the same arguments, which waits for this same run. Change no file until it has ended.";
const ENDED_EARLIER =
  "This run ended before this call. If you have changed files since it began, call run again to have those reviewed.";

class Run {
  hasEnded = false;
  isStopping = false;
  /** It never rejects. */
  readonly ended: Promise<void>;
  readonly process: RunProcess;
  readonly progress = new Map<string, string>();
  readonly callers = new Set<Caller>();

  constructor(readonly request: RunRequest) {
    this.process = startRun(request, ({ name, line }) => {
      // Any news means that a wait, which has no name, is over.
      this.progress.delete("");
      this.progress.set(name, line);
      for (const caller of this.callers) caller.onProgress(line);
    });
    const end = (): void => {
      this.hasEnded = true;
    };
    this.ended = this.process.answer.then(end, end);
  }

  stop(): Promise<void> {
    this.isStopping = true;
    this.process.stop();
    return this.ended;
  }

  /** Returns when the run ends, the time is up or the caller cancels. */
  async wait(caller: Caller, seconds: number): Promise<void> {
    this.callers.add(caller);
    for (const line of this.progress.values()) caller.onProgress(line);
    let timer: NodeJS.Timeout | undefined;
    await new Promise((done) => {
      timer = setTimeout(done, seconds * 1000);
      caller.signal.addEventListener("abort", done);
      this.ended.then(done);
    });
    clearTimeout(timer);
    this.callers.delete(caller);
  }
}

/** The server's one run, which is kept until a call has had its answer. */
export class Runs {
  private current: Run | undefined;
  private isClosed = false;

  async call(request: RunRequest, caller: Caller, seconds = WAIT_SECONDS.usual): Promise<object> {
    caller.signal.throwIfAborted();
    const run = this.runFor(request);
    const endedEarlier = run.hasEnded;
    await run.wait(caller, seconds);
    if (caller.signal.aborted && run.callers.size === 0 && !run.hasEnded) await run.stop();
    // The answer to a cancelled call is never sent, so the next call must get it.
    caller.signal.throwIfAborted();
    if (!run.hasEnded) return { running: true, hint: STILL_GOING, progress: [...run.progress.values()] };
    if (this.current === run) this.current = undefined;
    const answer: { warnings?: string[] } = await run.process.answer;
    return endedEarlier ? { ...answer, warnings: [...(answer.warnings ?? []), ENDED_EARLIER] } : answer;
  }

  /** Returns once no reviewer is left. */
  async stop(): Promise<{ stopped: boolean; next: string }> {
    const run = this.current;
    const stopped = run !== undefined && !run.hasEnded;
    if (stopped) await run.stop();
    return { stopped, next: spell("status") };
  }

  /** The client has left. A call of its that is still on its way must start nothing. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.stop();
  }

  private runFor(request: RunRequest): Run {
    if (this.isClosed) throw refusal("busy", "The server is ending.", `Run \`${typedCommand(request)}\`.`);
    // One that is stopping holds the review's lock to its end, so a new one waits for it.
    const run = this.current?.isStopping ? undefined : this.current;
    if (run && sortedJson(run.request) === sortedJson(request)) return run;
    if (run && !run.hasEnded) {
      const { cwd: _cwd, followUp: follow_up, ...rest } = run.request;
      const hint = `To wait for it, call run with ${JSON.stringify({ ...rest, follow_up })}. To end it, call run with {"stop":true}.`;
      throw refusal("busy", "A run with other arguments is going, so this one was not started.", hint);
    }
    this.current = new Run(request);
    return this.current;
  }
}
