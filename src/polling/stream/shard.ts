import type { FeedRun } from "../feed-run.ts";
import type { LocatedStream, SourceShard, StreamSource } from "./source.ts";

/** One shard of one feed. */
export interface ShardContext {
  run: FeedRun;
  source: StreamSource;
  stream: LocatedStream;
  shard: SourceShard;
  /** Aborts when the stream or the consumer has been deleted. */
  gone: AbortSignal;
}

/** When a record that arrived at this time is too old to be tried. */
export function expiryMs({ run, stream }: ShardContext, arrivedMs: number): number {
  return arrivedMs + Math.min(run.feed.rules.maxAgeMs ?? stream.retentionMs, stream.retentionMs) + 1;
}
