// Reading a shard, for GetRecords, subscriptions and event source mappings alike.
import type { Tx } from "../../../core/database/types.ts";
import type { Position, ReadLimits, ShardRead } from "../../../polling/stream/source.ts";
import type { KinesisParts } from "../context.ts";
import type { Purpose } from "../limits/budgets.ts";
import { bytesAllowedAtMs, READ_RATE, spend } from "../limits/throughput.ts";
import { StreamMetrics } from "../metrics.ts";
import { laterOf, positionOfTime, type ShardKey } from "../sequence-numbers.ts";
import type { Consumer } from "../store/consumers.ts";
import { recordsAfter } from "../store/records.ts";
import { findShard } from "../store/shards.ts";
import { horizonMs, type Stream } from "../store/streams.ts";

export interface ShardReader {
  stream: Stream;
  shard: number;
  /** Without one, the reader polls. */
  consumer?: Consumer | undefined;
}

export function purposeOf(consumer: Consumer | undefined): Purpose {
  return consumer ? `fan-out ${consumer.id}` : "poll";
}

export function keyOf({ stream, shard }: ShardReader): ShardKey {
  return { streamId: stream.id, shard };
}

/** Undefined if the reader may read now. */
export async function throttledUntilMs(parts: KinesisParts, reader: ShardReader): Promise<number | undefined> {
  if (!parts.config.shardLimits) return undefined;
  const allowedAtMs = bytesAllowedAtMs(await parts.budgets.peek(keyOf(reader), purposeOf(reader.consumer)));
  return allowedAtMs > parts.clock.nowMs() ? allowedAtMs : undefined;
}

/** Reads, and charges the bytes to the reader's budget. */
export async function readShard(
  { db, clock, config, budgets, meter }: KinesisParts,
  reader: ShardReader,
  after: Position,
  limits: ReadLimits,
  tx?: Tx,
): Promise<ShardRead> {
  const { stream, consumer } = reader;
  const key = keyOf(reader);
  const startedMs = performance.now();
  // Before the records: a shard that is seen closed has all of its records committed.
  const shard = await findShard(tx ?? db, key);
  const from = laterOf(after, positionOfTime(horizonMs(stream, clock.nowMs())));
  const { records, bytes, more } = await recordsAfter(tx ?? db, key, from, limits);
  const nowMs = clock.nowMs();
  if (config.shardLimits && bytes > 0) {
    await budgets.update(key, purposeOf(consumer), (budget) => spend(budget, READ_RATE, 0, bytes, nowMs), tx);
  }
  const next = records.at(-1)?.position ?? after;
  const behindMs = more ? Math.max(1, nowMs - next.atMs) : 0;
  const metrics = new StreamMetrics(meter, stream);
  const totals = { records: records.length, bytes, behindMs };
  if (consumer) metrics.pushed(consumer, totals);
  else metrics.polled(key.shard, totals, performance.now() - startedMs);
  // A shard that is missing has closed and expired.
  return { records, next, behindMs, ended: !more && (!shard || shard.closed !== undefined) };
}
