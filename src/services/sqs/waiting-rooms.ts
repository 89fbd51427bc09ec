// Long polls. A queue's waiters share one room, which looks at the queue when a signal or a timer gives it reason to, and
// lets only as many waiters try as there are messages for. An idle room runs no query.

import type { Tx } from "../../core/database/types.ts";
import type { Core } from "../../core/service.ts";
import type { Timer } from "../../core/time/clock.ts";
import { availability, firstLapseMs, MAX_IN_FLIGHT } from "./messages/availability.ts";
import type { Queues } from "./queues.ts";

/** The signal that a queue, named by its ARN, may have something for its waiters. */
export const QUEUE_CHANGED = "sqs";

const MAX_WOKEN_MESSAGES = 200;
const FIRST_RETRY_MS = 5;
const LAST_RETRY_MS = 1000;

interface Parts {
  core: Core;
  queues: Queues;
}

export interface Waiter {
  /** How many messages it takes at most. One that only wants to know takes none. */
  appetite: number;
  /** Tries to receive, and tells whether the wait is over. */
  attempt(): Promise<boolean>;
}

interface Seat extends Waiter {
  /** Its attempt, while that is under way. */
  trying: Promise<unknown> | undefined;
  hasGivenUp: boolean;
  leave(error?: unknown): void;
}

export class WaitingRooms {
  readonly #parts: Parts;
  readonly #rooms = new Map<string, Room>();
  readonly #stopListening: () => void;
  #closed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    const { signals, log } = parts.core;
    this.#stopListening = signals.on(QUEUE_CHANGED, (arn) => {
      if (arn !== undefined) this.#rooms.get(arn)?.look();
      else this.#lookForMissed().catch((error) => log.debug(`Cannot look at the queues: ${error}`));
    });
  }

  /** Resolves when an attempt has succeeded, the signal has aborted, or `waitMs` of real time have passed. */
  wait(arn: string, waiter: Waiter, signal: AbortSignal, waitMs?: number): Promise<void> {
    if (signal.aborted || this.#closed) return Promise.resolve();
    const room = this.#rooms.get(arn) ?? new Room(this.#parts, arn);
    this.#rooms.set(arn, room);
    return new Promise((resolve, reject) => {
      // An attempt that is under way may bring messages, which must not be dropped.
      const giveUp = (): void => {
        seat.hasGivenUp = true;
        if (!seat.trying) seat.leave();
      };
      const timeout = waitMs === undefined ? undefined : setTimeout(giveUp, waitMs);
      const seat: Seat = {
        appetite: waiter.appetite,
        attempt: waiter.attempt,
        trying: undefined,
        hasGivenUp: false,
        leave: (error) => {
          if (!room.seats.delete(seat)) return;
          clearTimeout(timeout);
          signal.removeEventListener("abort", giveUp);
          if (room.seats.size === 0) {
            room.cancelTimers();
            this.#rooms.delete(arn);
          }
          if (error === undefined) resolve();
          else reject(error);
        },
      };
      signal.addEventListener("abort", giveUp);
      room.seats.add(seat);
      room.look();
    });
  }

  /**
   * Has the queue's waiters look again once `tx` has committed. If it adds visible messages, some need not wait for that:
   * their receives share its commit, which saves them one flush of the disk.
   */
  wake(tx: Tx, arn: string, addedMessages: number): void {
    const room = this.#rooms.get(arn);
    if (room && addedMessages > 0) tx.shareCommit(() => room.serveEarly(addedMessages));
    this.#parts.core.signals.afterCommit(tx, QUEUE_CHANGED, arn);
  }

  /** Whether a message that is sent now is likely to be received in the same commit. */
  servesEarly(arn: string): boolean {
    const [first] = this.#rooms.get(arn)?.seats ?? [];
    return this.#parts.core.db.dialect === "sqlite" && Boolean(first?.appetite);
  }

  close(): void {
    this.#closed = true;
    this.#stopListening();
    for (const room of this.#rooms.values()) for (const seat of room.seats) seat.leave();
  }

  /** One query for all rooms, as this runs every few seconds on PostgreSQL. */
  async #lookForMissed(): Promise<void> {
    if (this.#rooms.size === 0) return;
    const empty = await this.#parts.core.db.all<{ arn: string }>(
      `SELECT arn FROM sqs_queues WHERE arn = ANY(?) AND 0 = (
         SELECT coalesce(sum(visible + delayed + in_flight), 0) FROM sqs_counts WHERE store_id = sqs_queues.store_id)`,
      [...this.#rooms.keys()],
    );
    const emptyArns = new Set(empty.map(({ arn }) => arn));
    for (const [arn, room] of this.#rooms) if (!emptyArns.has(arn)) room.look();
  }
}

class Room {
  /** The longest waiting first. */
  readonly seats = new Set<Seat>();
  readonly #core: Core;
  readonly #parts: Parts;
  readonly #arn: string;
  #looking = false;
  #lookAgain = false;
  #lastEarlyAttempt: Promise<unknown> | undefined;
  #retryMs = 0;
  #lapse: Timer | undefined;
  #retry: NodeJS.Timeout | undefined;

  constructor(parts: Parts, arn: string) {
    this.#core = parts.core;
    this.#parts = parts;
    this.#arn = arn;
  }

  look(): void {
    this.#lookAgain = true;
    if (!this.#looking) void this.#core.activity.track(this.#keepLooking());
  }

  /** For messages that are not committed yet. The look that follows their commit makes up for any that this misses. */
  serveEarly(messages: number): void {
    let left = messages;
    for (const seat of this.seats) {
      if (left <= 0) break;
      if (seat.trying || seat.appetite === 0) continue;
      left -= seat.appetite;
      this.#lastEarlyAttempt = this.#core.activity.track(this.#attempt(seat));
    }
  }

  cancelTimers(): void {
    this.#lapse?.cancel();
    clearTimeout(this.#retry);
  }

  async #keepLooking(): Promise<void> {
    this.#looking = true;
    // The early attempts mostly leave nobody to look for.
    await this.#lastEarlyAttempt;
    while (this.#lookAgain && this.seats.size > 0) {
      this.#lookAgain = false;
      this.cancelTimers();
      try {
        await this.#lookOnce();
      } catch (error) {
        this.#core.log.debug(`Cannot look at ${this.#arn}: ${error}`);
        this.#retryLater(LAST_RETRY_MS);
      }
    }
    this.#looking = false;
  }

  async #lookOnce(): Promise<void> {
    const { db, clock } = this.#core;
    const queue = await this.#parts.queues.find(this.#arn);
    // Their attempts tell the waiters that the queue is gone.
    if (!queue) return this.#serve(Number.POSITIVE_INFINITY);
    const nowMs = clock.nowMs();
    const supply = await availability(db, queue, nowMs, MAX_WOKEN_MESSAGES);
    const lapseMs = firstLapseMs(supply);
    const full = supply.in_flight >= MAX_IN_FLIGHT && (supply.first_timeout_ms ?? nowMs) > nowMs;
    // Deletes make room without a signal.
    if (full) return this.#retryLater(LAST_RETRY_MS);
    const messages = supply.open + supply.tenants + (lapseMs <= nowMs ? 1 : 0);
    queue.isDrained = lapseMs > nowMs && messages <= this.seats.size;
    if (messages > 0) return this.#serve(messages, queue.fifo);
    this.#retryMs = 0;
    if (Number.isFinite(lapseMs) && this.seats.size > 0) this.#lapse = clock.at(lapseMs, () => this.look());
  }

  /** On a FIFO queue `messages` counts groups, each of which may satisfy a waiter. */
  async #serve(messages: number, fifo = false): Promise<void> {
    let left = messages;
    const attempts: Promise<unknown>[] = [];

    for (const seat of this.seats) {
      if (left <= 0) break;
      left -= fifo ? Math.min(1, seat.appetite) : seat.appetite;
      attempts.push(this.#attempt(seat));
    }
    await Promise.all(attempts);

    // Messages that can be seen but not had are locked by another node. Trying again at once, over and over, would spin.
    if (this.#retryMs === 0) this.#lookAgain = true;
    else this.#retryLater(this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2 || FIRST_RETRY_MS, LAST_RETRY_MS);
  }

  #attempt(seat: Seat): Promise<unknown> {
    seat.trying ??= seat.attempt().then((done) => {
      seat.trying = undefined;
      if (done) this.#retryMs = 0;
      if (done || seat.hasGivenUp) seat.leave();
    }, seat.leave);
    return seat.trying;
  }

  #retryLater(afterMs: number): void {
    clearTimeout(this.#retry);
    if (this.seats.size > 0) this.#retry = setTimeout(() => this.look(), afterMs);
  }
}
