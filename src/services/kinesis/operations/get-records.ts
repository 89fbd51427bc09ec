import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { dryRunPassed, rateExceededMessage, shardNotFound, THROTTLED } from "../errors.ts";
import type { Purpose } from "../limits/budgets.ts";
import { allows, READ_RATE, spend } from "../limits/throughput.ts";
import { StreamMetrics } from "../metrics.ts";
import { NAME, shardIdOf, streamArnOf } from "../names.ts";
import { issueIterator, redeemIterator } from "../reading/iterators.ts";
import { keyOf, readShard, type ShardReader } from "../reading/reader.ts";
import { ITERATOR_TYPE, startingPosition } from "../reading/starting-positions.ts";
import { SEQUENCE_NUMBER } from "../sequence-numbers.ts";
import { requireShard } from "../store/shards.ts";
import { requireStream } from "../store/streams.ts";
import { childShardViews, recordViews } from "../streams/views.ts";

const MAX_RECORDS = 10_000;
const MAX_BYTES = 10 * MIB;

export const getShardIterator: Serves<"GetShardIterator"> = async (context, input, call) => {
  const { ShardId, ShardIteratorType: Type, StartingSequenceNumber: SequenceNumber, Timestamp } = input;
  checkConstraints([
    ["shardId", ShardId, NAME],
    ["shardIteratorType", Type, ITERATOR_TYPE],
    ["startingSequenceNumber", SequenceNumber, SEQUENCE_NUMBER],
  ]);
  const reader = call.tx ?? context.db;
  const nowMs = context.clock.nowMs();
  const stream = await requireStream(reader, streamArnOf(input, call));
  const shard = await requireShard(reader, stream, ShardId, nowMs);
  const after = startingPosition(stream, shard, { Type, SequenceNumber, Timestamp }, nowMs);
  if (input.DryRun) throw dryRunPassed();
  await chargeCall(context, { stream, shard: shard.shard }, "iterate", call);
  return { ShardIterator: issueIterator({ ...shard, streamName: stream.name, after }, nowMs) };
};

export const getRecords: Serves<"GetRecords"> = async (context, input, call) => {
  const { db, clock } = context;
  checkConstraints([
    ["shardIterator", input.ShardIterator, { min: 1, max: 512 }],
    ["limit", input.Limit, { min: 1, max: MAX_RECORDS }],
  ]);
  const iterator = redeemIterator(input.ShardIterator, clock.nowMs());
  const arn = streamArnOf({ StreamName: iterator.streamName, StreamARN: input.StreamARN }, call);
  const stream = await requireStream(call.tx ?? db, arn);
  if (stream.id !== iterator.streamId || iterator.shard >= stream.nextShard || iterator.shard < 0) {
    throw shardNotFound(shardIdOf(iterator.shard), stream.name);
  }
  if (input.DryRun) throw dryRunPassed();
  const reader = { stream, shard: iterator.shard };
  await chargeCall(context, reader, "poll", call);
  const limits = { records: input.Limit ?? MAX_RECORDS, bytes: MAX_BYTES };
  const { records, next, ended, behindMs } = await readShard(context, reader, iterator.after, limits, call.tx);
  return {
    Records: recordViews(stream, records),
    MillisBehindLatest: behindMs,
    NextShardIterator: ended ? undefined : issueIterator({ ...iterator, after: next }, clock.nowMs()),
    ChildShards: ended ? await childShardViews(call.tx ?? db, iterator) : undefined,
  };
};

async function chargeCall(context: KinesisContext, reader: ShardReader, purpose: Purpose, call: Call): Promise<void> {
  const { config, budgets, clock, meter } = context;
  if (!config.shardLimits) return;
  const allowed = await budgets.update(
    keyOf(reader),
    purpose,
    (budget) => {
      const nowMs = clock.nowMs();
      if (!allows(budget, nowMs)) return false;
      spend(budget, READ_RATE, 1, 0, nowMs);
      return true;
    },
    call.tx,
  );
  if (allowed) return;
  if (purpose === "poll") new StreamMetrics(meter, reader.stream).pollThrottled(reader.shard);
  throw new AwsError(THROTTLED, rateExceededMessage(shardIdOf(reader.shard), reader.stream.name));
}
