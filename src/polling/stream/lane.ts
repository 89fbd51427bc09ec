import { once } from "node:events";
import type { Body } from "../../core/database/types.ts";
import { backoffMs } from "../../core/time/backoff.ts";
import { MINUTE_MS } from "../../core/time/clock.ts";
import { batchLength, MAX_BATCH_BYTES, sumBytes } from "../batches.ts";
import type { BatchResult, DiscardCondition, SinkBatch, StreamItem } from "../feed.ts";
import { discard, spanOf } from "./discards.ts";
import type { Setback, Setbacks, Tries } from "./setbacks.ts";
import { expiryMs, type ShardContext } from "./shard.ts";
import { MAX_STATE_BYTES, type TumblingWindows } from "./tumbling-window.ts";

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = MINUTE_MS;
const NO_TRIES: Tries = { invocations: 0, failures: 0 };
/** A window's event also holds its state, and a few short members. */
const MAX_WINDOW_BATCH_BYTES = MAX_BATCH_BYTES - MAX_STATE_BYTES - 2048;

export interface LaneContext extends ShardContext {
  setbacks: Setbacks;
  windows: TumblingWindows | undefined;
  isStopped(): boolean;
  /** Stores how far the shard's lanes have come. */
  saveProgress(): Promise<void>;
  writeProgress: Body<void>;
}

/** Records that are tried together. */
interface Batch {
  items: StreamItem[];
  tries: Tries;
}

/** The records of some of a shard's partition keys. It tries one batch at a time, until that succeeds or is discarded. */
export class Lane {
  /** In order, with those that are being tried at the front. */
  readonly pending: StreamItem[] = [];
  bytes = 0;
  settledSeq: number;
  readonly #context: LaneContext;

  constructor(context: LaneContext, settledSeq: number) {
    this.#context = context;
    this.settledSeq = settledSeq;
  }

  add(item: StreamItem): void {
    this.pending.push(item);
    this.bytes += item.bytes;
  }

  get isFull(): boolean {
    return this.pending.length >= this.#context.run.feed.rules.batchSize || this.bytes >= this.#maxBytes;
  }

  get #maxBytes(): number {
    return this.#context.windows ? MAX_WINDOW_BATCH_BYTES : MAX_BATCH_BYTES;
  }

  /** Settles the first batch, unless the shard is stopped before that. */
  async processBatch(): Promise<void> {
    const parts = [this.#firstBatch()];
    const startedMs = this.#context.run.core.clock.nowMs();
    for (let batch = parts.pop(); batch && !this.#context.isStopped(); batch = parts.pop()) {
      if (this.#context.windows?.isOverfull) {
        await this.closeWindow();
        parts.push(batch);
      } else parts.push(...(await this.#attempt(batch, startedMs)).reverse());
    }
  }

  /** Makes the last call of the open tumbling window, which is retried as a batch is. */
  async closeWindow(): Promise<void> {
    const context = this.#context;
    const { run, shard, windows } = context;
    const startedMs = run.core.clock.nowMs();
    while (windows?.open && !context.isStopped()) {
      const { span, tries = NO_TRIES, ...open } = windows.open;
      const window = { ...open, isFinal: true, isCutShort: windows.isOverfull };
      const batch = { items: [], attempt: tries.invocations + 1, shardId: shard.id, window };
      const untilMs = expiryMs(context, open.endMs);
      const condition = untilMs <= run.core.clock.nowMs() ? "RecordAgeExceeded" : this.#exhaustion(tries);
      if (condition) {
        windows.close();
        return discard(context, { condition, batch, span, tries }, context.writeProgress);
      }
      const reservation = await run.reserveOrWait(() => [], untilMs);
      if (!reservation) continue;
      const result = await run.hand(reservation, batch);
      const triesAfter = afterFailure(tries, result, true);
      if (result.failure) windows.open.tries = triesAfter;
      else windows.close();
      await Promise.all([context.saveProgress(), this.#report(result)]);
      if (result.failure) await this.#backOff(triesAfter, untilMs, startedMs);
    }
  }

  /** A batch that failed before this run comes back as it was, without the records that have arrived since. */
  #firstBatch(): Batch {
    const { run, setbacks, windows } = this.#context;
    const items = this.pending.slice(0, batchLength(this.pending, run.feed.rules.batchSize, this.#maxBytes));
    const first = items[0] as StreamItem;
    const setback = setbacks.of(first.record.position.seq);
    const endMs = windows?.viewFor(first).endMs ?? Number.POSITIVE_INFINITY;
    const end = items.findIndex(
      ({ record: { position } }) => setbacks.of(position.seq) !== setback || position.atMs >= endMs,
    );
    return { items: end < 0 ? items : items.slice(0, end), tries: setback?.tries ?? NO_TRIES };
  }

  /** Takes one step with a batch, and returns what is left of it, in order. */
  async #attempt(batch: Batch, startedMs: number): Promise<Batch[]> {
    const context = this.#context;
    const { run } = context;
    const { items, tries } = batch;
    const [first] = items;
    if (!first) return [];
    if (first.bytes > this.#maxBytes) return this.#discard(batch, items.length, "MaximumPayloadSizeExceeded");
    const nowMs = run.core.clock.nowMs();
    const tooOld = items.filter(({ record }) => expiryMs(context, record.position.atMs) <= nowMs).length;
    if (tooOld > 0) return this.#discard(batch, tooOld, "RecordAgeExceeded");
    if (this.#exhaustion(tries)) return this.#discard(batch, items.length, "RetryAttemptsExhausted");

    const reservation = await run.reserveOrWait(() => items, expiryMs(context, first.record.position.atMs));
    if (!reservation) return [batch];
    const handed = this.#forSink(batch);
    const result = await run.hand(reservation, handed);
    const { failure, state } = result;
    // Everything from the first failure on is tried again, so that no record overtakes another.
    const succeeded = failure ? items.findIndex(({ id }) => failure.ids.has(id)) : items.length;
    if (handed.window && state && succeeded > 0) context.windows?.add(handed.window, items.slice(0, succeeded), state);
    await Promise.all([succeeded > 0 && this.#settle(succeeded), this.#report(result)]);
    if (!failure) return [];

    const bisects = run.feed.rules.bisects && items.length > 1;
    const rest = { items: items.slice(succeeded), tries: afterFailure(tries, result, !bisects) };
    if (bisects) return succeeded > 0 ? [rest] : halves(rest);
    await run.transact((tx) => context.setbacks.save(tx, setbackOf(rest, { discarded: false })));
    await this.#backOff(rest.tries, expiryMs(context, rest.items[0]?.record.position.atMs ?? 0), startedMs);
    return [rest];
  }

  #forSink({ items, tries }: Batch): SinkBatch {
    const { shard, windows } = this.#context;
    return { items, attempt: tries.invocations + 1, shardId: shard.id, window: items[0] && windows?.viewFor(items[0]) };
  }

  #exhaustion({ failures }: Tries): DiscardCondition | undefined {
    const { maxRetries = Number.POSITIVE_INFINITY } = this.#context.run.feed.rules;
    return failures > maxRetries ? "RetryAttemptsExhausted" : undefined;
  }

  #report({ failure }: BatchResult): Promise<void> {
    return this.#context.run.report(failure ? "PROBLEM: Function call failed" : "OK");
  }

  async #backOff(tries: Tries, latestMs: number, startedMs: number): Promise<void> {
    const { run, gone, isStopped } = this.#context;
    if (this.#exhaustion(tries) || isStopped()) return;
    const nowMs = run.core.clock.nowMs();
    // By the real time a retry comes at least once a minute. By the clock the pauses keep growing, so that moving it by
    // months takes hundreds of invocations and not hundreds of thousands.
    const longestMs = Math.max(LONGEST_BACKOFF_MS, (nowMs - startedMs) / 100);
    const retryMs = nowMs + Math.ceil(backoffMs(tries.failures - 1, FIRST_BACKOFF_MS, longestMs));
    const limits = { untilMs: Math.min(retryMs, latestMs), realMs: LONGEST_BACKOFF_MS };
    await run.wait(limits, (signal) => once(gone, "abort", { signal }));
  }

  async #discard({ items, tries }: Batch, count: number, condition: DiscardCondition): Promise<Batch[]> {
    const front = { items: items.slice(0, count), tries };
    const mark: Body<void> = (tx) => this.#context.setbacks.save(tx, setbackOf(front, { discarded: true }));
    await discard(this.#context, { condition, batch: this.#forSink(front), span: spanOf(front.items), tries }, mark);
    await this.#settle(count);
    return [{ items: items.slice(count), tries }];
  }

  #settle(count: number): Promise<void> {
    const settled = this.pending.splice(0, count);
    this.bytes -= sumBytes(settled);
    this.settledSeq = settled.at(-1)?.record.position.seq ?? this.settledSeq;
    return this.#context.saveProgress();
  }
}

function afterFailure({ invocations, failures }: Tries, { invocation }: BatchResult, usesRetry: boolean): Tries {
  return { invocations: invocations + 1, failures: failures + Number(usesRetry), lastResult: invocation };
}

function setbackOf({ items, tries }: Batch, { discarded }: { discarded: boolean }): Setback {
  return { seqs: items.map(({ record }) => record.position.seq), tries, discarded };
}

function halves({ items, tries }: Batch): Batch[] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)].map((half) => ({ items: half, tries }));
}
