// Rules for changing what a stream can carry.

import type { Tx } from "../../../core/database/types.ts";
import type { KinesisParts } from "../context.ts";
import { invalidArgument, invalidRequest, limitExceeded } from "../errors.ts";
import { findCommitment, inForce } from "../store/account.ts";
import type { Stream } from "../store/streams.ts";
import { evenRanges } from "../writing/hash-keys.ts";
import { layoutOf, MAX_STREAM_SHARDS, Resharding } from "../writing/resharding.ts";

export function checkShardCount(shards: number): void {
  if (shards > MAX_STREAM_SHARDS) throw limitExceeded(`A stream cannot have more than ${MAX_STREAM_SHARDS} shards.`);
}

export function setDistributionStrategy(stream: Stream, strategy: string | undefined): void {
  if (strategy === "AUTO" && !stream.onDemand) {
    throw invalidArgument("RecordDistributionStrategy AUTO is supported only for streams in on-demand capacity mode.");
  }
  stream.settings.spreadsRecords = strategy === "AUTO";
}

/** Gives a locked stream `count` equal shards. */
export async function scaleStream(parts: KinesisParts, tx: Tx, stream: Stream, count: number): Promise<void> {
  const resharding = new Resharding(parts, stream);
  if (stream.openShards > 0) resharding.scaleTo(await layoutOf(parts, tx, stream), count);
  else for (const range of evenRanges(count)) resharding.open(range);
  await resharding.store(tx);
}

/** Stores the warm throughput. A shard takes 1 MiB/s, so it is also the number of shards that the stream needs. */
export async function setWarmThroughput(parts: KinesisParts, tx: Tx, stream: Stream, mibps: number): Promise<void> {
  if (!stream.onDemand) throw invalidRequest("WarmThroughputMiBps is supported only for on-demand streams.");
  if (!inForce(await findCommitment(tx, stream.region), parts.clock.nowMs())) {
    throw invalidRequest(
      "WarmThroughputMiBps needs the account's MinimumThroughputBillingCommitment. Enable it with UpdateAccountSettings.",
    );
  }
  if (mibps > MAX_STREAM_SHARDS) throw limitExceeded(`WarmThroughputMiBps cannot exceed ${MAX_STREAM_SHARDS}.`);
  stream.settings.warmMiBps = mibps;
}
