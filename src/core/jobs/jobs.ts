import { NODES_CHANGED } from "../coordination/leases.ts";
import type { Signals } from "../coordination/signals.ts";
import type { Tx } from "../database/types.ts";
import type { Job } from "./job.ts";
import { type Handler, Lane, type LaneParts } from "./lane.ts";
import { deleteJobs, insertJobs, type NewJobRow, waitingKinds } from "./store.ts";

const TOPIC = "jobs";

/** `<service>.<purpose>`. The service is loaded when one of its jobs falls due. The payload is stored as JSON. */
export type JobKind<Payload> = `${string}.${string}` & { readonly payload?: Payload };

export interface NewJob<Payload> {
  /**
   * At most one job of a kind has a key, and it never runs twice at once. Enqueueing the key again replaces the waiting
   * job or, while it runs, schedules its next run. Keys in one call must differ.
   */
  key?: string;
  dueMs: number;
  payload: Payload;
}

function toRow(kind: string, { key, dueMs, payload }: NewJob<unknown>): NewJobRow {
  return { kind, key: key ?? null, due_ms: Math.ceil(dueMs), payload: JSON.stringify(payload ?? null) };
}

/** Durable "do this at that time". */
export class Jobs {
  readonly #parts: LaneParts;
  readonly #signals: Signals;
  readonly #lanes = new Map<string, Lane>();

  constructor(parts: LaneParts, signals: Signals) {
    this.#parts = parts;
    this.#signals = signals;
  }

  /** With `keepEarlier`, a waiting job of the same key that is due sooner stays as it is. */
  async enqueue<Payload>(
    tx: Tx,
    kind: JobKind<Payload>,
    jobs: readonly NewJob<Payload>[],
    { keepEarlier = false } = {},
  ): Promise<void> {
    if (jobs.length === 0) return;
    const rows = jobs.map((job) => toRow(kind, job));
    await insertJobs(tx, rows, keepEarlier);
    const firstMs = rows.reduce((earliest, row) => Math.min(earliest, row.due_ms), Number.POSITIVE_INFINITY);
    // Jobs that are due already all say 0. The signals of a burst are then equal, and go to other nodes as one.
    this.#signals.afterCommit(tx, TOPIC, `${kind} ${firstMs <= this.#parts.clock.nowMs() ? 0 : firstMs}`);
  }

  /**
   * Enqueues one job that is due now, and may spare it the commit that would claim it. Its key must be new. All that join
   * one commit start together, so the kind's limits may be passed by that many.
   */
  async runNow<Payload>(tx: Tx, kind: JobKind<Payload>, key: string, payload: Payload): Promise<void> {
    if (await this.startWithCommit(tx, kind, key, payload)) return;
    await this.enqueue(tx, kind, [{ key, dueMs: this.#parts.clock.nowMs(), payload }]);
  }

  /** As `runNow`, but a job that would have to wait in line is not stored. Resolves to whether it was. */
  startWithCommit<Payload>(tx: Tx, kind: JobKind<Payload>, key: string, payload: Payload): Promise<boolean> {
    return this.#lane(kind).startWithCommit(tx, toRow(kind, { key, dueMs: this.#parts.clock.nowMs(), payload }));
  }

  /** Whether `startWithCommit` would succeed, as things stand. */
  startsAtOnce<Payload>(kind: JobKind<Payload>): boolean {
    return this.#lane(kind).startsAtOnce;
  }

  /** A run that is under way goes on, but can no longer `check`, `finish` or `reschedule`. */
  async cancel<Payload>(tx: Tx, kind: JobKind<Payload>, keys: readonly string[]): Promise<void> {
    await deleteJobs(tx, kind, keys);
  }

  /**
   * When `run` returns, the job is finished unless it rescheduled itself. When it throws, it is retried with backoff.
   *
   * The jobs that run at once are bounded by `concurrency` and by their bytes. Payloads are counted without more ado. A
   * kind that loads other data gives its usual upper size as `assumedBytes`, which counts until `job.hold` tells better.
   */
  handle<Payload>(
    kind: JobKind<Payload>,
    concurrency: number,
    run: (job: Job<Payload>) => Promise<void>,
    { assumedBytes = 0 } = {},
  ): void {
    this.#lane(kind).handler = { concurrency, assumedBytes, run: run as Handler["run"] };
  }

  async start(): Promise<void> {
    const scan = (): void => void this.#scan().catch((error) => this.#parts.log.debug(`Cannot scan jobs: ${error}`));
    this.#signals.on(NODES_CHANGED, (detail) => detail === undefined || scan());
    this.#signals.on(TOPIC, (detail) => {
      if (detail === undefined) return scan();
      const [kind = "", dueMs] = detail.split(" ");
      this.#lane(kind).wake(Number(dueMs));
    });
    await this.#scan();
  }

  /** The kinds that have jobs running on this node, with their counts. */
  running(): [kind: string, count: number][] {
    return [...this.#lanes].flatMap(([kind, { runningCount }]) => (runningCount > 0 ? [[kind, runningCount]] : []));
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#lanes.values()].map((lane) => lane.drain()));
  }

  async #scan(): Promise<void> {
    for (const { kind, due_ms } of await waitingKinds(this.#parts.db)) this.#lane(kind).wake(due_ms);
  }

  #lane(kind: string): Lane {
    let lane = this.#lanes.get(kind);
    if (!lane) {
      lane = new Lane(kind, this.#parts);
      this.#lanes.set(kind, lane);
    }
    return lane;
  }
}
