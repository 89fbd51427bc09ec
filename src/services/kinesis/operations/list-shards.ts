import type { ListShardsInput, ShardFilter } from "@aws-sdk/client-kinesis";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import { invalidArgument, streamNotFound } from "../errors.ts";
import { exclusiveStartShard, streamArnOf } from "../names.ts";
import { END_OF_TIME_MS, selectShards } from "../store/shards.ts";
import { horizonMs, requireStream, type Stream } from "../store/streams.ts";
import { redeemShardListing, type ShardListing, toListPage } from "../streams/list-tokens.ts";
import { shardView } from "../streams/views.ts";

const PAGE_SIZE = 1000;
const FILTER_TYPES = [
  "AFTER_SHARD_ID",
  "AT_TRIM_HORIZON",
  "FROM_TRIM_HORIZON",
  "AT_LATEST",
  "AT_TIMESTAMP",
  "FROM_TIMESTAMP",
];

type Span = [openedByMs: number, notClosedBeforeMs: number];

export const listShards: Serves<"ListShards"> = async ({ db, clock }, input, call) => {
  const { NextToken, ShardFilter: filter, StreamCreationTimestamp } = input;
  checkConstraints([
    ["maxResults", input.MaxResults, { min: 1, max: 10_000 }],
    ["shardFilter.type", filter?.Type, { oneOf: FILTER_TYPES }],
  ]);
  if (NextToken !== undefined && input.StreamName !== undefined) {
    throw invalidArgument("NextToken and StreamName cannot be provided together.");
  }
  const nowMs = clock.nowMs();
  const reader = call.tx ?? db;
  const resumed = NextToken === undefined ? undefined : redeemShardListing(NextToken, nowMs);
  const stream = await requireStream(reader, streamArnOf(resumed ? { StreamARN: resumed[0] } : input, call));
  // Some SDKs send times in whole seconds.
  if (StreamCreationTimestamp && Math.abs(StreamCreationTimestamp.getTime() - stream.createdMs) >= SECOND_MS) {
    throw streamNotFound(stream.name);
  }
  const [, after, openedByMs, notClosedBeforeMs] = resumed ?? firstListing(stream, input, nowMs);
  const size = Math.min(input.MaxResults ?? PAGE_SIZE, PAGE_SIZE);
  const found = await selectShards(reader, stream.id, { after, openedByMs, notClosedBeforeMs, limit: size + 1 });
  const page = toListPage(found, size, nowMs, ({ shard }) => [stream.arn, shard, openedByMs, notClosedBeforeMs]);
  return { Shards: page.items.map(shardView), NextToken: page.nextToken };
};

function firstListing(stream: Stream, input: Input<ListShardsInput>, nowMs: number): ShardListing {
  const filter = input.ShardFilter ?? { Type: "FROM_TRIM_HORIZON" };
  if ((filter.Type === "AFTER_SHARD_ID") !== (filter.ShardId !== undefined)) {
    throw invalidArgument("A ShardFilter has a ShardId if, and only if, its type is AFTER_SHARD_ID.");
  }
  if (filter.Type.endsWith("_TIMESTAMP") !== (filter.Timestamp !== undefined)) {
    throw invalidArgument("A ShardFilter has a Timestamp if, and only if, its type is AT_TIMESTAMP or FROM_TIMESTAMP.");
  }
  const after = Math.max(exclusiveStartShard(input.ExclusiveStartShardId), exclusiveStartShard(filter.ShardId));
  return [stream.arn, after, ...spanOf(filter, Math.max(stream.createdMs, horizonMs(stream, nowMs)))];
}

function spanOf({ Type, Timestamp }: ShardFilter, trimHorizonMs: number): Span {
  if (Type === "AT_LATEST") return [END_OF_TIME_MS, END_OF_TIME_MS];
  const fromMs = Math.max(Timestamp?.getTime() ?? 0, trimHorizonMs);
  return [Type === "AT_TRIM_HORIZON" || Type === "AT_TIMESTAMP" ? fromMs : END_OF_TIME_MS, fromMs];
}
