import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Tx } from "../../../core/database/types.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { invalidArgument, invalidRequest, limitExceeded, streamPhrase } from "../errors.ts";
import { checkShardCount, scaleStream, setWarmThroughput } from "../limits/capacity.ts";
import { NAME } from "../names.ts";
import { checkQuotas } from "../store/account.ts";
import { requireShard, type Shard } from "../store/shards.ts";
import type { Stream } from "../store/streams.ts";
import { changeStream } from "../streams/changes.ts";
import { HASH_KEY, hashBefore, hashFromDecimal, hashToDecimal } from "../writing/hash-keys.ts";
import { Resharding } from "../writing/resharding.ts";
import { STREAM_MODE, WARM_MIBPS } from "./member-limits.ts";

const SCALINGS_PER_DAY = 10;
const MODE_SWITCHES_PER_DAY = 2;

export const splitShard: Serves<"SplitShard"> = (context, input, call) => {
  const { ShardToSplit, NewStartingHashKey } = input;
  checkConstraints([
    ["shardToSplit", ShardToSplit, NAME],
    ["newStartingHashKey", NewStartingHashKey, HASH_KEY],
  ]);
  return changeStream(context, input, call, async (stream, tx) => {
    requireProvisioned(stream);
    const shard = await requireOpenShard(context, tx, stream, ShardToSplit);
    const key = hashFromDecimal(NewStartingHashKey);
    if (key === undefined || key <= shard.firstHash || key > shard.lastHash) {
      throw invalidArgument(
        `NewStartingHashKey ${NewStartingHashKey} used in SplitShard() on shard ${ShardToSplit} in stream ` +
          `${streamPhrase(stream.name)} must be greater than the shard's StartingHashKey ` +
          `${hashToDecimal(shard.firstHash)} and at most its EndingHashKey ${hashToDecimal(shard.lastHash)}.`,
      );
    }
    await checkGrowth(tx, stream, stream.openShards + 1);
    const resharding = new Resharding(context, stream);
    resharding.split(shard, key);
    await resharding.store(tx);
  });
};

export const mergeShards: Serves<"MergeShards"> = (context, input, call) => {
  const { ShardToMerge, AdjacentShardToMerge } = input;
  checkConstraints([
    ["shardToMerge", ShardToMerge, NAME],
    ["adjacentShardToMerge", AdjacentShardToMerge, NAME],
  ]);
  return changeStream(context, input, call, async (stream, tx) => {
    requireProvisioned(stream);
    const shard = await requireOpenShard(context, tx, stream, ShardToMerge);
    const adjacent = await requireOpenShard(context, tx, stream, AdjacentShardToMerge);
    if (hashBefore(adjacent.firstHash) !== shard.lastHash && hashBefore(shard.firstHash) !== adjacent.lastHash) {
      throw invalidArgument(
        `Shards ${ShardToMerge} and ${AdjacentShardToMerge} in stream ${streamPhrase(stream.name)} are not an ` +
          "adjacent pair of shards eligible for merging",
      );
    }
    const resharding = new Resharding(context, stream);
    resharding.merge(shard, adjacent);
    await resharding.store(tx);
  });
};

export const updateShardCount: Serves<"UpdateShardCount"> = (context, input, call) => {
  const target = input.TargetShardCount;
  checkConstraints([
    ["targetShardCount", target, { min: 1 }],
    ["scalingType", input.ScalingType, { oneOf: ["UNIFORM_SCALING"] }],
  ]);
  return changeStream(context, input, call, async (stream, tx) => {
    requireProvisioned(stream);
    const { openShards: current, settings } = stream;
    if (target > current * 2 || target * 2 < current) {
      throw invalidArgument(
        `UpdateShardCount cannot scale ${target > current ? "up over double" : "down below half"} your current open ` +
          `shard count. Current open shard count: ${current} Target shard count: ${target}`,
      );
    }
    await checkGrowth(tx, stream, target);
    settings.scaledAtMs = countDailyChange(settings.scaledAtMs, context.clock.nowMs(), SCALINGS_PER_DAY, "shard count");
    await scaleStream(context, tx, stream, target);
    return { StreamName: stream.name, StreamARN: stream.arn, CurrentShardCount: current, TargetShardCount: target };
  });
};

export const updateStreamMode: Serves<"UpdateStreamMode"> = (context, input, call) => {
  const { StreamMode } = input.StreamModeDetails;
  checkConstraints([
    ["streamModeDetails.streamMode", StreamMode, STREAM_MODE],
    ["warmThroughputMiBps", input.WarmThroughputMiBps, WARM_MIBPS],
  ]);
  const onDemand = StreamMode === "ON_DEMAND";
  return changeStream(context, input, call, async (stream, tx) => {
    const { settings } = stream;
    if (onDemand !== stream.onDemand) {
      if (settings.spreadsRecords) {
        throw invalidArgument("Set RecordDistributionStrategy to USER_PARTITION_KEY before leaving on-demand mode.");
      }
      await checkQuotas(tx, stream.region, onDemand ? { onDemandStreams: 1 } : { shards: stream.openShards });
      const nowMs = context.clock.nowMs();
      settings.switchedAtMs = countDailyChange(settings.switchedAtMs, nowMs, MODE_SWITCHES_PER_DAY, "capacity mode");
      settings.warmMiBps = undefined;
      stream.onDemand = onDemand;
    }
    if (input.WarmThroughputMiBps !== undefined) await warmUp(context, tx, stream, input.WarmThroughputMiBps);
  });
};

export const updateStreamWarmThroughput: Serves<"UpdateStreamWarmThroughput"> = (context, input, call) => {
  const TargetMiBps = input.WarmThroughputMiBps;
  checkConstraints([["warmThroughputMiBps", TargetMiBps, WARM_MIBPS]]);
  return changeStream(context, input, call, async (stream, tx) => {
    const CurrentMiBps = stream.openShards;
    await warmUp(context, tx, stream, TargetMiBps);
    return { StreamARN: stream.arn, StreamName: stream.name, WarmThroughput: { TargetMiBps, CurrentMiBps } };
  });
};

async function warmUp(context: KinesisContext, tx: Tx, stream: Stream, mibps: number): Promise<void> {
  // Asking again for as much or less is how spare shards are released.
  const releases = mibps <= (stream.settings.warmMiBps ?? -1);
  await setWarmThroughput(context, tx, stream, mibps);
  if (releases || mibps > stream.openShards) await scaleStream(context, tx, stream, Math.max(mibps, 1));
}

async function requireOpenShard({ clock }: KinesisContext, tx: Tx, stream: Stream, shardId: string): Promise<Shard> {
  const shard = await requireShard(tx, stream, shardId, clock.nowMs());
  if (!shard.closed) return shard;
  throw invalidArgument(
    `Shard ${shardId} in stream ${streamPhrase(stream.name)} has already been merged or split, and thus is not ` +
      "eligible for merging or splitting.",
  );
}

async function checkGrowth(tx: Tx, stream: Stream, shards: number): Promise<void> {
  checkShardCount(shards);
  await checkQuotas(tx, stream.region, { shards: shards - stream.openShards });
}

function requireProvisioned({ onDemand, name }: Stream): void {
  if (onDemand) throw invalidRequest(`Request is invalid. Stream ${streamPhrase(name)} is in On-Demand mode.`);
}

/** Adds a change to the times of the last day's changes, or refuses it. */
function countDailyChange(timesMs: readonly number[], nowMs: number, limit: number, what: string): number[] {
  const recent = timesMs.filter((timeMs) => timeMs > nowMs - DAY_MS);
  if (recent.length >= limit) throw limitExceeded(`A stream's ${what} can be changed only ${limit} times in 24 hours.`);
  return [...recent, nowMs];
}
