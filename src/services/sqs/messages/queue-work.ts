import type { BulkStatement, Tx } from "../../../core/database/types.ts";
import type { AwsError } from "../../../core/errors.ts";
import type { JobKind, NewJob } from "../../../core/jobs/jobs.ts";
import type { Core } from "../../../core/service.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { noSuchQueue } from "../errors.ts";
import { type Bill, billOfCall, type Queue } from "../queue.ts";
import type { Queues } from "../queues.ts";
import type { WaitingRooms } from "../waiting-rooms.ts";
import { DELAYED, type State, VISIBLE } from "./rows.ts";

/** Its key is a store's id, and its payload the queue's ARN. */
export const SWEEP: JobKind<string> = "sqs.sweep";

/** Having made sure of a sweep job, a node relies on it for this long. The job outlasts the last change by more. */
export const SWEEP_TRUSTED_MS = 20 * SECOND_MS;

interface CountsRow {
  store_id: number;
  visible: number;
  delayed: number;
  in_flight: number;
  changed_ms: number;
}

const INTO_COUNTS = "INSERT INTO sqs_counts (slot, store_id, visible, delayed, in_flight, changed_ms)";
const OR_ADD = `ON CONFLICT (store_id, slot) DO UPDATE SET visible = sqs_counts.visible + excluded.visible,
  delayed = sqs_counts.delayed + excluded.delayed, in_flight = sqs_counts.in_flight + excluded.in_flight,
  changed_ms = excluded.changed_ms`;
const ADD_COUNTS: BulkStatement<CountsRow> = {
  columns: ["store_id", "visible", "delayed", "in_flight", "changed_ms"],
  sqlite: `${INTO_COUNTS} VALUES (0, ?, ?, ?, ?, ?) ${OR_ADD}`,
  postgres: `${INTO_COUNTS} SELECT pg_backend_pid() % 64, *
    FROM unnest(?::INTEGER[], ?::INTEGER[], ?::INTEGER[], ?::INTEGER[], ?::INTEGER[]) ${OR_ADD}`,
};

export interface SqsParts {
  core: Core;
  queues: Queues;
  rooms: WaitingRooms;
}

/** Work on messages within one transaction. It gathers counts, bills, sweeps and wake-ups, and writes each once at the end. */
export class QueueWork {
  readonly core: Core;
  readonly queues: Queues;
  readonly tx: Tx;
  readonly nowMs: number;
  deadLetterBytes = 0;
  readonly #counts = new Map<number, CountsRow>();
  readonly #bills = new Map<Queue, Bill>();
  readonly #sweeps = new Map<number, NewJob<string>>();
  readonly #changed = new Set<Queue>();

  static async run<T>(parts: SqsParts, tx: Tx, body: (work: QueueWork) => Promise<T>): Promise<T> {
    const work = new QueueWork(parts, tx);
    const result = await body(work);
    await work.#finish(parts.rooms);
    return result;
  }

  private constructor({ core, queues }: SqsParts, tx: Tx) {
    this.core = core;
    this.queues = queues;
    this.tx = tx;
    this.nowMs = core.clock.nowMs();
  }

  /** Serves requests queue by queue, in the order in which locks are taken. Results are in the requests' order. */
  async byQueue<Request extends { queueArn: string }, Result>(
    requests: readonly Request[],
    serve: (queue: Queue, requests: Request[]) => Promise<Result[]>,
  ): Promise<(Result | AwsError)[]> {
    const positions = new Map<string, number[]>();
    for (const [position, { queueArn }] of requests.entries()) {
      if (!positions.get(queueArn)?.push(position)) positions.set(queueArn, [position]);
    }
    const queues = await this.queues.findAll(positions.keys(), this.tx);
    const results = new Array<Result | AwsError>(requests.length);
    for (const [arn, own] of [...positions].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const queue = queues.get(arn);
      const ownRequests = own.map((position) => requests[position] as Request);
      const served = queue ? await serve(queue, ownRequests) : own.map(noSuchQueue);
      for (const [index, position] of own.entries()) results[position] = served[index] as Result | AwsError;
    }
    return results;
  }

  /** Notes that so many messages entered a state or, if negative, left it. */
  count(queue: Queue, state: State, change: number): void {
    if (change === 0) return;
    const counts = this.#countsOf(queue);
    if (state === VISIBLE) counts.visible += change;
    else if (state === DELAYED) counts.delayed += change;
    else counts.in_flight += change;
  }

  inFlightChange({ storeId }: Queue): number {
    return this.#counts.get(storeId)?.in_flight ?? 0;
  }

  /** Notes a call whose messages have so many bytes. */
  bill(queue: Queue, bytes: number, hasGroup: boolean): void {
    const added = billOfCall(bytes, hasGroup);
    const bill = this.#bills.get(queue);
    if (!bill) return void this.#bills.set(queue, added);
    bill.requests += added.requests;
    bill.grouped += added.grouped;
  }

  wake(queue: Queue): void {
    this.#changed.add(queue);
  }

  sweepBy({ storeId, arn }: Queue, dueMs: number): void {
    const earlier = this.#sweeps.get(storeId);
    if (!earlier || dueMs < earlier.dueMs) this.#sweeps.set(storeId, { key: String(storeId), dueMs, payload: arn });
  }

  /** As `sweepBy`, but mostly free: for something that expires no sooner than what this node stored before it. */
  ensureSweep(queue: Queue, dueMs: number): void {
    if (this.nowMs < queue.sweepEnsuredMs + SWEEP_TRUSTED_MS) return;
    this.sweepBy(queue, dueMs);
    // This stores the time of the last change, which keeps the job alive for as long as it is trusted.
    this.#countsOf(queue);
    this.tx.afterCommit(() => {
      queue.sweepEnsuredMs = this.nowMs;
    });
  }

  #countsOf({ storeId, metrics }: Queue): CountsRow {
    let counts = this.#counts.get(storeId);
    if (!counts) {
      counts = { store_id: storeId, visible: 0, delayed: 0, in_flight: 0, changed_ms: this.nowMs };
      this.#counts.set(storeId, counts);
      // No metric counts a dead letter or an expiry, yet the queue's gauges and their alarms must follow.
      this.tx.afterCommit(metrics.touch);
    }
    return counts;
  }

  async #finish(rooms: WaitingRooms): Promise<void> {
    const { core, tx } = this;
    // Whatever adds no message may go on when the disk is full, so that users can read and delete their way out.
    if (sumOf([...this.#counts.values()], (row) => row.visible + row.delayed + row.in_flight) <= 0) tx.useReserve();
    // Jobs before counts, and each in one order, so that writers on PostgreSQL do not deadlock.
    if (this.#sweeps.size > 0) await core.jobs.enqueue(tx, SWEEP, inKeyOrder(this.#sweeps), { keepEarlier: true });
    if (this.#counts.size > 0) await tx.runBulk(ADD_COUNTS, inKeyOrder(this.#counts));
    for (const [queue, bill] of this.#bills) tx.afterCommit(() => queue.billMessageCalls(bill, this.nowMs));
    for (const { arn, storeId } of this.#changed) rooms.wake(tx, arn, this.#counts.get(storeId)?.visible ?? 0);
  }
}

function inKeyOrder<Value>(map: Map<number, Value>): Value[] {
  return [...map].sort(([a], [b]) => a - b).map(([, value]) => value);
}
