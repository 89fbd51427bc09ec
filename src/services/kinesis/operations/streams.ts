import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import type { Serves } from "../context.ts";
import { inUse, invalidArgument, streamPhrase } from "../errors.ts";
import { checkShardCount, scaleStream, setDistributionStrategy, setWarmThroughput } from "../limits/capacity.ts";
import { exclusiveStartShard, NAME, streamArnOf } from "../names.ts";
import { checkQuotas } from "../store/account.ts";
import { consumersOf, deleteConsumer } from "../store/consumers.ts";
import { deletePolicy } from "../store/policies.ts";
import { deleteShards, selectShards } from "../store/shards.ts";
import { deleteStreamRow, horizonMs, insertStream, lockStream, requireStream, streamsAfter } from "../store/streams.ts";
import { storeChange } from "../streams/changes.ts";
import { redeemListToken, toListPage } from "../streams/list-tokens.ts";
import { MIN_RETENTION_HOURS, schedulePurge } from "../streams/retention.ts";
import { addTags } from "../streams/tagging.ts";
import { descriptionOf, shardView, streamView } from "../streams/views.ts";
import { layoutKey } from "../writing/resharding.ts";
import { DISTRIBUTION_STRATEGY, MAX_RECORD_KIB, STREAM_MODE, WARM_MIBPS } from "./member-limits.ts";

const ON_DEMAND_SHARDS = 4;
const PAGE_SIZE = 100;

export const createStream: Serves<"CreateStream"> = async (context, input, call) => {
  const { StreamName: name, ShardCount, WarmThroughputMiBps } = input;
  const mode = input.StreamModeDetails?.StreamMode;
  checkConstraints([
    ["streamName", name, NAME],
    ["shardCount", ShardCount, { min: 1 }],
    ["streamModeDetails.streamMode", mode, STREAM_MODE],
    ["warmThroughputMiBps", WarmThroughputMiBps, WARM_MIBPS],
    ["maxRecordSizeInKiB", input.MaxRecordSizeInKiB, MAX_RECORD_KIB],
    ["recordDistributionStrategy", input.RecordDistributionStrategy, DISTRIBUTION_STRATEGY],
  ]);
  const onDemand = mode ? mode === "ON_DEMAND" : ShardCount === undefined;
  const shards = onDemand ? Math.max(ON_DEMAND_SHARDS, WarmThroughputMiBps ?? 0) : ShardCount;
  if (shards === undefined) throw invalidArgument("ShardCount is required for a stream in PROVISIONED mode.");
  checkShardCount(shards);
  const arn = streamArnOf({ StreamName: name }, call);
  const settings = {
    retentionHours: MIN_RETENTION_HOURS,
    expiredBeforeMs: 0,
    maxRecordKiB: input.MaxRecordSizeInKiB ?? 1024,
    spreadsRecords: false,
    shardMetrics: [],
    scaledAtMs: [],
    switchedAtMs: [],
    consumerSeconds: 0,
  };

  await context.db.transact(async (tx) => {
    const { region } = call;
    await checkQuotas(tx, region, onDemand ? { onDemandStreams: 1 } : { shards });
    const stream = await insertStream(tx, { arn, region, name, createdMs: context.clock.nowMs(), onDemand, settings });
    if (!stream) throw inUse(`Stream ${streamPhrase(name)} already exists.`);
    setDistributionStrategy(stream, input.RecordDistributionStrategy);
    if (WarmThroughputMiBps !== undefined) await setWarmThroughput(context, tx, stream, WarmThroughputMiBps);
    await scaleStream(context, tx, stream, shards);
    if (input.Tags) await addTags(tx, arn, input.Tags);
    await storeChange(context, tx, stream);
  }, call.tx);
};

export const deleteStream: Serves<"DeleteStream"> = async (context, input, call) => {
  const { db, clock, budgets, layouts, policies, watchers } = context;
  const arn = streamArnOf(input, call);
  await db.transact(async (tx) => {
    const stream = await lockStream(tx, arn);
    const consumers = await consumersOf(tx, stream.id);
    if (consumers.length > 0 && !input.EnforceConsumerDeletion) {
      throw inUse(
        `Stream ${streamPhrase(stream.name)} has registered consumers. Deregister them, or set EnforceConsumerDeletion.`,
      );
    }
    for (const consumer of consumers) await deleteConsumer(policies, tx, consumer);
    await deleteStreamRow(tx, stream);
    await deleteShards(tx, stream.id);
    await deleteTags(tx, arn);
    await deletePolicy(policies, tx, arn);
    await budgets.forgetStream(tx, stream.id);
    await schedulePurge(context, tx, stream);
    await setLevels(tx, arn, clock.nowMs(), {});
    layouts.invalidate(tx, layoutKey(stream));
    watchers.announceChange(tx, arn);
  }, call.tx);
};

export const describeStream: Serves<"DescribeStream"> = async ({ db, clock }, input, call) => {
  checkConstraints([["limit", input.Limit, { min: 1, max: 10_000 }]]);
  const after = exclusiveStartShard(input.ExclusiveStartShardId);
  const reader = call.tx ?? db;
  const stream = await requireStream(reader, streamArnOf(input, call));
  const size = Math.min(input.Limit ?? PAGE_SIZE, PAGE_SIZE);
  const notClosedBeforeMs = horizonMs(stream, clock.nowMs());
  const shards = await selectShards(reader, stream.id, { after, notClosedBeforeMs, limit: size + 1 });
  return {
    StreamDescription: {
      ...descriptionOf(stream),
      Shards: shards.slice(0, size).map(shardView),
      HasMoreShards: shards.length > size,
    },
  };
};

export const describeStreamSummary: Serves<"DescribeStreamSummary"> = async ({ db }, input, call) => {
  const reader = call.tx ?? db;
  const stream = await requireStream(reader, streamArnOf(input, call));
  const { maxRecordKiB, spreadsRecords, warmMiBps } = stream.settings;
  return {
    StreamDescriptionSummary: {
      ...descriptionOf(stream),
      OpenShardCount: stream.openShards,
      ConsumerCount: (await consumersOf(reader, stream.id)).length,
      MaxRecordSizeInKiB: maxRecordKiB,
      RecordDistributionStrategy: spreadsRecords ? "AUTO" : "USER_PARTITION_KEY",
      WarmThroughput: warmMiBps === undefined ? undefined : { TargetMiBps: warmMiBps, CurrentMiBps: stream.openShards },
    },
  };
};

export const listStreams: Serves<"ListStreams"> = async ({ db, clock }, input, call) => {
  const { Limit, ExclusiveStartStreamName, NextToken } = input;
  checkConstraints([
    ["limit", Limit, { min: 1, max: 10_000 }],
    ["exclusiveStartStreamName", ExclusiveStartStreamName, NAME],
  ]);
  const [after] = NextToken ? redeemListToken<[string]>(NextToken, [""], clock.nowMs()) : [ExclusiveStartStreamName];
  const size = Math.min(Limit ?? PAGE_SIZE, PAGE_SIZE);
  const found = await streamsAfter(call.tx ?? db, call.region, after ?? "", size + 1);
  const { items, nextToken } = toListPage(found, size, clock.nowMs(), ({ name }) => [name]);
  return {
    StreamNames: items.map(({ name }) => name),
    StreamSummaries: items.map(streamView),
    HasMoreStreams: nextToken !== undefined,
    NextToken: nextToken,
  };
};
