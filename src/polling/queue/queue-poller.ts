// Feeds a queue to a sink.
//
// One loop waits for messages and starts a worker for each batch. A worker reserves room in the sink
// before it receives, so a throttle leaves the messages in the queue, with their receive counts as they were. A FIFO
// queue gives out no message of a group while another is in flight, which keeps the order of each group.

import type { Ports } from "../../core/registry.ts";
import { batchLength, MAX_BATCH_BYTES, sumBytes, type Traced } from "../batches.ts";
import type { Reservation } from "../feed.ts";
import type { FeedRun } from "../feed-run.ts";
import { Hold } from "./hold.ts";
import { deleteMessages, isFifo, type Received, receive, visibilitySeconds } from "./messages.ts";
import { GROWTH_STEP_MS, Scale } from "./scale.ts";
import { waitingMessages } from "./waiting-messages.ts";

/** Messages that were received, and the room for their first batch. */
interface Work extends Received {
  reservation: Reservation;
  receivedMs: number;
}

export async function pollQueue(run: FeedRun): Promise<void> {
  return new QueuePoller(run, await run.core.registry.port("sqs")).poll();
}

class QueuePoller {
  readonly #run: FeedRun;
  readonly #sqs: Ports["sqs"];
  readonly #workers = new Set<Promise<void>>();
  readonly #scale = new Scale();
  readonly #waiting: () => Promise<Traced[]>;

  constructor(run: FeedRun, sqs: Ports["sqs"]) {
    this.#run = run;
    this.#sqs = sqs;
    this.#waiting = waitingMessages(sqs, run.feed.sourceArn);
  }

  async poll(): Promise<void> {
    const run = this.#run;
    const workerEnded = run.newBell();
    run.onUpdate.add(workerEnded.ring);
    let hasFailed = false;
    while (!run.ending) {
      try {
        // A deleted queue always seems to have messages, and each try would start an environment.
        if (hasFailed) await visibilitySeconds(run.core, run.feed.sourceArn);
        hasFailed = false;
        await this.#sqs.whenReceivable(run.feed.sourceArn, run.lease.ending);
        if (this.#workers.size === 0) this.#scale.rest();
        if (this.#workers.size >= this.#limit) {
          const mayGrow = this.#limit !== run.feed.rules.maxConcurrency;
          await workerEnded.wait({ realMs: mayGrow ? GROWTH_STEP_MS : undefined });
          if (mayGrow) this.#scale.press();
          continue;
        }
        const work = await this.#take();
        if (!work) continue;
        const worker: Promise<void> = this.#work(work).finally(() => {
          this.#workers.delete(worker);
          workerEnded.ring();
        });
        this.#workers.add(worker);
      } catch (error) {
        hasFailed = true;
        await run.recoverFrom(error);
      }
    }
    await Promise.all(this.#workers);
  }

  get #limit(): number {
    return this.#scale.limit(this.#run.feed.rules.maxConcurrency);
  }

  get #windowMs(): number {
    return this.#run.feed.rules.batchingWindowMs;
  }

  async #work(first: Work): Promise<void> {
    try {
      let work: Work | undefined = first;
      while (work) {
        await this.#deliver(work);
        // After a full batch more probably waits. With a window, only the loop gathers, or batches would stay small.
        const goesOn: boolean = work.full && this.#windowMs === 0 && this.#workers.size <= this.#limit;
        work = goesOn ? await this.#take() : undefined;
      }
    } catch (error) {
      await this.#run.recoverFrom(error);
    }
  }

  async #take(): Promise<Work | undefined> {
    const run = this.#run;
    await run.checkAccess();
    const reservation = run.ending ? undefined : await run.reserveOrWait(this.#waiting);
    if (!reservation) return undefined;
    const { batchSize } = run.feed.rules;
    const receivedMs = run.core.clock.nowMs();
    const received = await receive(run, batchSize).catch((error) => {
      reservation.release();
      throw error;
    });
    const { items } = received;
    if (items.length > 0 && (items.length >= batchSize || this.#windowMs === 0))
      return { ...received, reservation, receivedMs };
    reservation.release();
    if (items.length === 0) return undefined;
    const hold = await Hold.begin(run, items, receivedMs);
    return (await this.#gather(hold, received.full, receivedMs)) ? this.#reserveFor(hold) : undefined;
  }

  /** Adds to the batch until it is full or its window ends. Tells whether the messages are still held. */
  async #gather(hold: Hold, moreWaits: boolean, openedMs: number): Promise<boolean> {
    const run = this.#run;
    const { items } = hold;
    const receivable = (signal: AbortSignal): Promise<void> => this.#sqs.whenReceivable(run.feed.sourceArn, signal);
    let bytes = sumBytes(items);
    let full = moreWaits;
    for (;;) {
      const closesMs = openedMs + this.#windowMs;
      const room = run.feed.rules.batchSize - items.length;
      if (room <= 0 || bytes >= MAX_BATCH_BYTES || run.core.clock.nowMs() >= closesMs) return true;
      if (!full) await run.wait({ untilMs: Math.min(closesMs, hold.renewAtMs) }, receivable);
      if (!(await hold.keep())) return false;
      const received = await receive(run, room);
      items.push(...received.items);
      bytes += sumBytes(received.items);
      full = received.full;
    }
  }

  async #reserveFor(hold: Hold): Promise<Work | undefined> {
    while (await hold.keep()) {
      const reservation = await this.#run.reserveOrWait(() => hold.items, hold.renewAtMs);
      if (!reservation) continue;
      await hold.renew().catch((error) => {
        reservation.release();
        throw error;
      });
      return { items: hold.items, full: false, reservation, receivedMs: this.#run.core.clock.nowMs() };
    }
    return undefined;
  }

  /** Takes more than one batch only for messages that together exceed the largest payload. */
  async #deliver({ reservation, items, receivedMs }: Work): Promise<void> {
    const run = this.#run;
    const length = batchLength(items, items.length);
    const [batch, later] = [items.slice(0, length), items.slice(length)];
    const attempt = Math.max(...batch.map(({ receives }) => receives));
    const { failure } = await run.hand(reservation, { items: batch, attempt });
    await deleteMessages(run, failure ? batch.filter(({ id }) => !failure.ids.has(id)) : batch);
    await run.report("OK");
    // The rest must not overtake a failed message of its group. It comes again with that one.
    if (later.length === 0 || (failure && isFifo(run.feed.sourceArn))) return;
    const rest = await this.#reserveFor(await Hold.begin(run, later, receivedMs));
    if (rest) await this.#deliver(rest);
  }
}
