import type * as Sdk from "@aws-sdk/client-kinesis";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { Doorbell } from "../../../core/coordination/doorbell.ts";
import type { AwsError } from "../../../core/errors.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/clock.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { Position, ReadLimits } from "../../../polling/stream/source.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { dryRunPassed, inUse, notFound } from "../errors.ts";
import { StreamMetrics } from "../metrics.ts";
import { checkArn, NAME, shardIdOf, streamArnIn } from "../names.ts";
import { keyOf, readShard, throttledUntilMs } from "../reading/reader.ts";
import { ITERATOR_TYPE, startingPosition } from "../reading/starting-positions.ts";
import { SEQUENCE_NUMBER, sequenceNumberAfter } from "../sequence-numbers.ts";
import { type Consumer, claimSubscription, requireConsumer, subscriptionStartMs } from "../store/consumers.ts";
import { requireShard } from "../store/shards.ts";
import { requireStream } from "../store/streams.ts";
import { childShardViews, recordViews } from "../streams/views.ts";

const SUBSCRIPTION_MS = 5 * MINUTE_MS;
const TAKEOVER_AFTER_MS = 5 * SECOND_MS;
/** In real time, as it keeps the connection alive. */
const HEARTBEAT_MS = 5 * SECOND_MS;
const EVENT_LIMITS: ReadLimits = { records: 2000, bytes: MIB / 2 };

interface Subscription {
  consumer: Consumer;
  shard: number;
  startedMs: number;
  start: Position;
}

export const subscribeToShard: Serves<"SubscribeToShard"> = async (context, input, call) => {
  const { ConsumerARN, ShardId, StartingPosition, DryRun } = input;
  const { db, clock, meter, watchers } = context;
  checkArn("consumerARN", ConsumerARN, call);
  checkConstraints([
    ["shardId", ShardId, NAME],
    ["startingPosition.type", StartingPosition.Type, ITERATOR_TYPE],
    ["startingPosition.sequenceNumber", StartingPosition.SequenceNumber, SEQUENCE_NUMBER],
  ]);
  const subscription = await db.transact(async (tx): Promise<Subscription> => {
    const nowMs = clock.nowMs();
    const consumer = await requireConsumer(tx, ConsumerARN);
    const stream = await requireStream(tx, streamArnIn(ConsumerARN));
    const found = await requireShard(tx, stream, ShardId, nowMs);
    const start = startingPosition(stream, found, StartingPosition, nowMs);
    if (DryRun) throw dryRunPassed();
    const { shard } = found;
    const claimed = await claimSubscription(tx, consumer, shard, { nowMs, lastByMs: nowMs - TAKEOVER_AFTER_MS });
    new StreamMetrics(meter, stream).subscribed(consumer, claimed);
    if (!claimed) throw anotherSubscription(consumer, shard);
    // Wakes the subscription that this one replaces.
    watchers.announceRecords(tx, stream.arn, [shard]);
    return { consumer, shard, startedMs: nowMs, start };
  }, call.tx);
  return { EventStream: push(context, subscription, call.hangUp()) };
};

/** Reads the next event only when the connection has taken the last, so a slow consumer costs no more memory. */
async function* push(
  context: KinesisContext,
  { consumer, shard, startedMs, start }: Subscription,
  hangUp: AbortSignal,
): AsyncGenerator<Sdk.SubscribeToShardEventStream> {
  const { db, clock, watchers, stopping } = context;
  const streamArn = streamArnIn(consumer.arn);
  const endsMs = startedMs + SUBSCRIPTION_MS;
  const bell = new Doorbell(clock, [hangUp, stopping]);
  const stopWatching = watchers.watch(streamArn, shard, bell.ring);
  let after = start;
  let heartbeatDueMs = 0;
  try {
    while (!bell.closed && clock.nowMs() < endsMs) {
      const holderMs = await subscriptionStartMs(db, consumer, shard);
      if (holderMs === undefined) throw notFound(`Consumer ${consumer.arn} not found.`);
      if (holderMs !== startedMs) throw anotherSubscription(consumer, shard);
      const reader = { stream: await requireStream(db, streamArn), shard, consumer };
      const retryAtMs = await throttledUntilMs(context, reader);
      if (retryAtMs !== undefined) {
        await bell.wait({ untilMs: Math.min(retryAtMs, endsMs) });
        continue;
      }
      const { records, next, ended, behindMs } = await readShard(context, reader, after, EVENT_LIMITS);
      after = next;
      if (records.length > 0 || ended || performance.now() >= heartbeatDueMs) {
        yield {
          SubscribeToShardEvent: {
            Records: recordViews(reader.stream, records),
            MillisBehindLatest: behindMs,
            ContinuationSequenceNumber: ended ? undefined : sequenceNumberAfter(keyOf(reader), after),
            ChildShards: ended ? await childShardViews(db, keyOf(reader)) : undefined,
          },
        };
        heartbeatDueMs = performance.now() + HEARTBEAT_MS;
      }
      if (ended) return;
      if (behindMs === 0) await bell.wait({ untilMs: endsMs, realMs: heartbeatDueMs - performance.now() });
    }
  } finally {
    stopWatching();
  }
}

function anotherSubscription(consumer: Consumer, shard: number): AwsError {
  return inUse(`Another active subscription exists for consumer ${consumer.arn} and shard ${shardIdOf(shard)}.`);
}
