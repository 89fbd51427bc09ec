import { setTimeout as sleep } from "node:timers/promises";
import type { Activity } from "../coordination/activity.ts";
import type { Leases } from "../coordination/leases.ts";
import { coalesce } from "../database/coalesce.ts";
import type { Database, Tx } from "../database/types.ts";
import { LeaseLostError } from "../errors.ts";
import type { Log } from "../log.ts";
import { backoffMs } from "../time/backoff.ts";
import { type Clock, MINUTE_MS, SECOND_MS, type Timer } from "../time/clock.ts";
import { MIB } from "../values/sizes.ts";
import { Job } from "./job.ts";
import { MemoryBudget, NoRoomError } from "./memory-budget.ts";
import {
  claimJobs,
  finishJobs,
  insertClaimed,
  type JobRow,
  type NewJobRow,
  nextDueMs,
  releaseStrays,
  retryJob,
} from "./store.ts";

const MAX_CLAIM = 256;
/** The jobs of one claim start together, and parsing more than this would hold the thread for too long. */
const MAX_CLAIM_BYTES = MIB;
/** A payload is held as stored, as parsed, and as its handler passes it on. */
const PAYLOAD_COPIES = 3;
const MIN_JOBS_WHEN_CROWDED = 16;
const RETRY_MS = 1000;
const CONTENDED_RETRY_MS = 20;

export interface LaneParts {
  db: Database;
  clock: Clock;
  activity: Activity;
  leases: Leases;
  log: Log;
  stopping: AbortSignal;
  /** Loads the service that handles a kind. */
  loadHandler(kind: string): Promise<unknown>;
}

export interface Handler {
  concurrency: number;
  assumedBytes: number;
  run(job: Job<unknown>): Promise<void>;
}

/** Claims and runs the jobs of one kind, bounded by their number and by the bytes that they hold. */
export class Lane {
  handler: Handler | undefined;
  readonly #kind: string;
  readonly #parts: LaneParts;
  readonly #running = new Set<{ id: number; done: Promise<void> }>();
  readonly #finish: (claim: { id: number; nodeId: string }) => Promise<void>;
  /** No waiting job is due before this, as far as this node knows. */
  #dueMs = Number.POSITIVE_INFINITY;
  #timer: Timer | undefined;
  #retry: NodeJS.Timeout | undefined;
  #claiming: Promise<void> | undefined;
  /** After a failed commit, the table may say that this node runs jobs which it does not. The next claim frees them. */
  #mayHaveStrays = false;
  readonly #memory = new MemoryBudget(() => this.#pump());
  /** Once a job has outgrown the room, each counts as that large until no more are due, or the next would do the same. */
  #crowdedBytes = 0;

  constructor(kind: string, parts: LaneParts) {
    this.#kind = kind;
    this.#parts = parts;
    this.#finish = coalesce(parts.db, async (tx, claims: { id: number; nodeId: string }[]) => {
      for (const nodeId of new Set(claims.map((claim) => claim.nodeId))) {
        const ids = claims.filter((claim) => claim.nodeId === nodeId).map(({ id }) => id);
        if ((await finishJobs(tx, ids, nodeId)).requeued) tx.afterCommit(() => this.wake(0));
      }
      return [];
    });
  }

  get runningCount(): number {
    return this.#running.size;
  }

  wake(dueMs: number): void {
    if (dueMs >= this.#dueMs) return;
    this.#dueMs = dueMs;
    this.#pump();
  }

  /**
   * Whether a new job could start with its commit, as no other is in line. Only on SQLite: on PostgreSQL a commit that seems
   * to fail may have happened, and nobody would run the job.
   */
  get startsAtOnce(): boolean {
    const { db, clock, stopping } = this.#parts;
    const othersInLine = this.#claiming || this.#mayHaveStrays || this.#dueMs <= clock.nowMs();
    return db.dialect === "sqlite" && !stopping.aborted && !othersInLine && this.#hasRoom();
  }

  /** Stores a job as claimed already and starts it with the commit, if it `startsAtOnce`. */
  async startWithCommit(tx: Tx, job: NewJobRow): Promise<boolean> {
    const { handler } = this;
    if (!handler || !this.startsAtOnce) return false;
    const { nodeId } = this.#parts.leases;
    const row = await insertClaimed(tx, job, nodeId);
    tx.afterCommit(() => this.#start(handler, row, nodeId));
    return true;
  }

  /** Resolves when nothing runs any more. The server must be stopping. */
  async drain(): Promise<void> {
    this.#timer?.cancel();
    clearTimeout(this.#retry);
    await this.#claiming;
    await Promise.all([...this.#running].map(({ done }) => done));
  }

  #hasRoom(): boolean {
    return !this.handler || (this.#running.size < this.handler.concurrency && this.#memory.roomBytes > 0);
  }

  #pump(): void {
    const { clock, activity, stopping } = this.#parts;
    this.#timer?.cancel();
    if (stopping.aborted || this.#claiming || this.#dueMs === Number.POSITIVE_INFINITY) return;
    if (this.#dueMs > clock.nowMs()) {
      this.#timer = clock.at(this.#dueMs, () => this.#pump());
    } else if (this.#hasRoom()) {
      this.#dueMs = Number.POSITIVE_INFINITY;
      this.#claiming = activity
        .track(this.#claim())
        .catch((error) => this.#recoverFrom(error))
        .finally(() => {
          this.#claiming = undefined;
          this.#pump();
        });
    }
  }

  async #claim(): Promise<void> {
    const { db, clock, leases, loadHandler } = this.#parts;
    if (!this.handler) await loadHandler(this.#kind);
    const handler = this.handler;
    if (!handler) throw new Error("nothing handles this kind");
    const nodeId = leases.nodeId;
    const roomBytes = Math.max(1, this.#memory.roomBytes);
    const fitting = Math.ceil(roomBytes / Math.max(handler.assumedBytes, this.#crowdedBytes));
    const limit = {
      count: Math.min(handler.concurrency - this.#running.size, fitting, MAX_CLAIM),
      payloadBytes: Math.min(Math.ceil(roomBytes / PAYLOAD_COPIES), MAX_CLAIM_BYTES),
    };
    const runningIds = this.#mayHaveStrays ? [...this.#running].map(({ id }) => id) : undefined;
    this.#mayHaveStrays = false;
    const { rows, nowMs, nextMs } = await db.transact(async (tx) => {
      if (runningIds) await releaseStrays(tx, this.#kind, nodeId, runningIds);
      const nowMs = clock.nowMs();
      const rows = await claimJobs(tx, this.#kind, nodeId, nowMs, limit);
      return { rows, nowMs, nextMs: await nextDueMs(tx, this.#kind) };
    });
    for (const row of rows) this.#start(handler, row, nodeId);
    if (nextMs === undefined || nextMs > nowMs) this.#crowdedBytes = 0;
    if (nextMs === undefined) return;
    // A due job that we could not claim is locked by another transaction. Asking again at once would spin.
    if (rows.length === 0 && nextMs <= nowMs) await sleep(CONTENDED_RETRY_MS);
    this.wake(nextMs);
  }

  #start(handler: Handler, row: JobRow, nodeId: string): void {
    const work = this.#parts.activity.begin();
    const [payloadBytes, leastBytes] = [PAYLOAD_COPIES * row.payload.length, this.#crowdedBytes];
    const share = this.#memory.take(payloadBytes + Math.max(handler.assumedBytes, leastBytes));
    const job = new Job(row, {
      nodeId,
      stopping: this.#parts.stopping,
      work,
      wake: () => this.wake(0),
      hold: (bytes) => share.resize(payloadBytes + Math.max(bytes, leastBytes)),
    });
    const done = this.#run(handler, job, row, nodeId)
      .catch((error) => this.#recoverFrom(error))
      .finally(() => {
        this.#running.delete(running);
        share.resize(0);
        this.#pump();
        work.end();
      });
    const running = { id: row.id, done };
    this.#running.add(running);
  }

  async #run(handler: Handler, job: Job<unknown>, row: JobRow, nodeId: string): Promise<void> {
    const { db, clock, log, stopping } = this.#parts;
    try {
      stopping.throwIfAborted();
      await handler.run(job);
    } catch (error) {
      if (error instanceof NoRoomError) {
        const bytes = Math.min(error.wantedBytes, this.#memory.limitBytes / MIN_JOBS_WHEN_CROWDED);
        this.#crowdedBytes = Math.max(this.#crowdedBytes, bytes);
      }
      const isStop = stopping.aborted && error instanceof Error && error.name === "AbortError";
      const isFault = !isStop && !(error instanceof NoRoomError);
      if (isFault && !(error instanceof LeaseLostError)) log.error(`A ${this.#kind} job failed`, error);
      if (job.settled) return;
      const waitMs = isFault && !stopping.aborted ? backoffMs(row.claims - 1, SECOND_MS, MINUTE_MS) : 0;
      await db.transact((tx) => retryJob(tx, nodeId, row, clock.nowMs() + waitMs));
      this.wake(0);
      return;
    }
    if (!job.settled) await this.#finish({ id: row.id, nodeId });
  }

  #recoverFrom(error: unknown): void {
    this.#mayHaveStrays = true;
    if (this.#retry) return;
    this.#parts.log.error(`Cannot run ${this.#kind} jobs`, error);
    if (this.#parts.stopping.aborted) return;
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.wake(0);
    }, RETRY_MS);
  }
}
