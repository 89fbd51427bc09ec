// Callbacks that nobody awaits. An error that escaped from one would end the process, or the loop that it belongs to.
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";

/** Calls `step`, and logs what it throws or rejects with. `task` completes "Cannot ...", such as "sample memory". */
export function runGuarded(log: Log, task: string, step: () => unknown): void {
  const report = (error: unknown): void => log.error(`Cannot ${task}`, error);
  try {
    const result = step();
    if (result instanceof Promise) result.catch(report);
  } catch (error) {
    report(error);
  }
}

/**
 * Runs `step` again and again in real time, with a pause before each run, until the returned function is called. A run that
 * fails does not end it, and a failure that repeats is logged once. It does not keep the process alive.
 */
export function repeat(log: Log, task: string, pauseMs: number | (() => number), step: () => unknown): () => void {
  let timer: NodeJS.Timeout | undefined;
  let lastFailure: string | undefined;
  const schedule = (): void => {
    timer = setTimeout(run, typeof pauseMs === "number" ? pauseMs : pauseMs()).unref();
  };
  const run = async (): Promise<void> => {
    try {
      await step();
      lastFailure = undefined;
    } catch (error) {
      if (timer && messageOf(error) !== lastFailure) log.error(`Cannot ${task}`, error);
      lastFailure = messageOf(error);
    }
    if (timer) schedule();
  };
  schedule();
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}

/** It belongs to the event loop, so servers in one process can share it. */
let wholeTurn: Promise<void> | undefined;

/**
 * Resolves once the event loop has looked at every descriptor anew. Those who ask in the same turn go on together, which
 * makes warm invocations 5% faster than a wait for each.
 */
export function afterWholeTurn(): Promise<void> {
  wholeTurn ??= new Promise((resolve) =>
    setImmediate(() => {
      wholeTurn = undefined;
      setImmediate(resolve);
    }),
  );
  return wholeTurn;
}
