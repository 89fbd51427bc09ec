// Stored things in the shapes of replies.
import type * as Sdk from "@aws-sdk/client-kinesis";
import type { Reader } from "../../../core/database/types.ts";
import type { StreamRecord } from "../../../polling/stream/source.ts";
import { shardIdOf } from "../names.ts";
import { type ShardKey, sequenceNumberAt } from "../sequence-numbers.ts";
import { childrenOf, type Shard } from "../store/shards.ts";
import type { Stream } from "../store/streams.ts";
import { hashToDecimal } from "../writing/hash-keys.ts";

export function streamView(stream: Stream): Required<Sdk.StreamSummary> {
  return {
    StreamName: stream.name,
    StreamARN: stream.arn,
    StreamStatus: "ACTIVE",
    StreamModeDetails: { StreamMode: stream.onDemand ? "ON_DEMAND" : "PROVISIONED" },
    StreamCreationTimestamp: new Date(stream.createdMs),
  };
}

/** Records of a stream without encryption carry no type. */
export function encryptionOf({ settings }: Stream): "KMS" | undefined {
  return settings.keyId === undefined ? undefined : "KMS";
}

export function shardView(shard: Shard): Sdk.Shard {
  const [ParentShardId, AdjacentParentShardId] = shard.parents.map(shardIdOf);
  return {
    ShardId: shardIdOf(shard.shard),
    ParentShardId,
    AdjacentParentShardId,
    HashKeyRange: rangeView(shard),
    SequenceNumberRange: {
      StartingSequenceNumber: sequenceNumberAt(shard, shard.opened),
      EndingSequenceNumber: shard.closed && sequenceNumberAt(shard, shard.closed),
    },
  };
}

export async function childShardViews(reader: Reader, parent: ShardKey): Promise<Sdk.ChildShard[]> {
  return (await childrenOf(reader, parent)).map((child) => ({
    ShardId: shardIdOf(child.shard),
    ParentShards: child.parents.map(shardIdOf),
    HashKeyRange: rangeView(child),
  }));
}

export function recordViews(stream: Stream, records: readonly StreamRecord[]): Sdk._Record[] {
  const EncryptionType = encryptionOf(stream);
  return records.map((record) => ({
    SequenceNumber: record.sequenceNumber,
    ApproximateArrivalTimestamp: new Date(record.position.atMs),
    Data: record.data,
    PartitionKey: record.partitionKey,
    EncryptionType,
  }));
}

function rangeView({ firstHash, lastHash }: Shard): Sdk.HashKeyRange {
  return { StartingHashKey: hashToDecimal(firstHash), EndingHashKey: hashToDecimal(lastHash) };
}

export function descriptionOf(stream: Stream): Omit<Sdk.StreamDescription, "Shards" | "HasMoreShards"> {
  return {
    ...streamView(stream),
    RetentionPeriodHours: stream.settings.retentionHours,
    EnhancedMonitoring: [{ ShardLevelMetrics: stream.settings.shardMetrics }],
    EncryptionType: encryptionOf(stream) ?? "NONE",
    KeyId: stream.settings.keyId,
  };
}
