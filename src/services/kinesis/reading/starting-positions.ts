import type { StartingPosition } from "@aws-sdk/client-kinesis";
import type { Limits } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Position } from "../../../polling/stream/source.ts";
import { invalidArgument, streamPhrase } from "../errors.ts";
import { shardIdOf } from "../names.ts";
import { positionOfSequenceNumber, positionOfTime } from "../sequence-numbers.ts";
import type { Shard } from "../store/shards.ts";
import type { Stream } from "../store/streams.ts";

export const ITERATOR_TYPE: Limits = {
  oneOf: ["AFTER_SEQUENCE_NUMBER", "LATEST", "AT_TIMESTAMP", "AT_SEQUENCE_NUMBER", "TRIM_HORIZON"],
};

/** The position after which a new reader begins. */
export function startingPosition(
  stream: Stream,
  shard: Shard,
  start: Input<StartingPosition>,
  nowMs: number,
): Position {
  const { Type: type, SequenceNumber: sequenceNumber, Timestamp: timestamp } = start;
  if (type.endsWith("_SEQUENCE_NUMBER") !== (sequenceNumber !== undefined)) {
    throw invalidArgument(
      "Must either specify (1) AT_SEQUENCE_NUMBER or AFTER_SEQUENCE_NUMBER and StartingSequenceNumber or (2) " +
        `TRIM_HORIZON or LATEST and no StartingSequenceNumber. Request specified ${type} and ` +
        `${sequenceNumber === undefined ? "no" : "also a"} StartingSequenceNumber.`,
    );
  }
  if (sequenceNumber !== undefined) {
    const position = positionOfSequenceNumber(shard, sequenceNumber, type === "AT_SEQUENCE_NUMBER");
    if (position) return position;
    throw invalidArgument(
      `StartingSequenceNumber ${sequenceNumber} used in GetShardIterator on shard ${shardIdOf(shard.shard)} in stream ` +
        `${streamPhrase(stream.name)} is invalid because it did not come from this shard.`,
    );
  }
  if (type === "TRIM_HORIZON") return shard.opened;
  if (type === "LATEST") return stream.head;
  if (!timestamp) throw invalidArgument("Must specify a timestamp for the shard iterator type AT_TIMESTAMP.");
  // Real time counts too: callers take their "now" from it, and a manual clock stands still.
  if (timestamp.getTime() > Math.max(nowMs, Date.now(), stream.head.atMs)) {
    throw invalidArgument(
      "The timestampInMillis parameter cannot be greater than the currentTimestampInMillis. " +
        `timestampInMillis: ${timestamp.getTime()}, currentTimestampInMillis: ${nowMs}`,
    );
  }
  return positionOfTime(timestamp.getTime());
}
