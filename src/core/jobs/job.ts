import type { Work } from "../coordination/activity.ts";
import type { Tx } from "../database/types.ts";
import { LeaseLostError } from "../errors.ts";
import { finishJobs, holdsJob, type JobRow, releaseJob } from "./store.ts";

interface JobParts {
  nodeId: string;
  stopping: AbortSignal;
  work: Work;
  wake(): void;
  hold(bytes: number): void;
}

/**
 * One run of a job. A job runs at least once. Effects that commit together with `finish` or `reschedule` happen
 * exactly once: both throw `LeaseLostError` if the job was cancelled or has moved to another node.
 */
export class Job<Payload> {
  readonly key: string | undefined;
  readonly dueMs: number;
  readonly payload: Payload;
  /** Above 1, an earlier run threw or its node died. */
  readonly claims: number;
  /** Aborts when the server stops. A handler that throws then leaves the job for the next start or another node. */
  readonly stopping: AbortSignal;
  /** Wrap waits for the clock in `work.pause`. */
  readonly work: Work;
  /**
   * Tells how many bytes the job holds besides its payload. Throws `NoRoomError` if it has grown and the other jobs of
   * its kind leave no room: let that through, and the job runs again when there is.
   */
  readonly hold: (bytes: number) => void;
  /** Whether `finish` or `reschedule` has committed. */
  settled = false;
  readonly #row: JobRow;
  readonly #parts: JobParts;

  constructor(row: JobRow, parts: JobParts) {
    this.key = row.key ?? undefined;
    this.dueMs = row.due_ms;
    this.payload = JSON.parse(row.payload) as Payload;
    this.claims = row.claims;
    this.stopping = parts.stopping;
    this.work = parts.work;
    this.hold = parts.hold;
    this.#row = row;
    this.#parts = parts;
  }

  /** Fences a write that does not end the job. */
  async check(tx: Tx): Promise<void> {
    if (!(await holdsJob(tx, this.#row.id, this.#parts.nodeId))) throw this.#lost();
  }

  async finish(tx: Tx): Promise<void> {
    const { held, requeued } = await finishJobs(tx, [this.#row.id], this.#parts.nodeId);
    if (held === 0) throw this.#lost();
    this.#settle(tx, requeued);
  }

  async reschedule(tx: Tx, dueMs: number, payload: Payload = this.payload): Promise<void> {
    const next = { id: this.#row.id, due_ms: Math.ceil(dueMs), payload: JSON.stringify(payload ?? null) };
    if (!(await releaseJob(tx, this.#parts.nodeId, next))) throw this.#lost();
    this.#settle(tx, true);
  }

  #settle(tx: Tx, waitsAgain: boolean): void {
    tx.afterCommit(() => {
      this.settled = true;
      if (waitsAgain) this.#parts.wake();
    });
  }

  #lost(): LeaseLostError {
    return new LeaseLostError(`Job ${this.#row.id} is no longer this node's.`);
  }
}
