import type { Core } from "../../core/service.ts";
import type { Feed } from "../feed.ts";
import { readCheckpoint } from "./checkpoints.ts";

export interface Lag {
  /** The age of the oldest record that the feed has not settled, or 0. Absent without the feed or its stream. */
  lagMs?: number;
}

/** How far a feed of a Kinesis stream is behind. It goes by what is stored, so it holds for one that has stalled. */
export async function lagOf(
  { registry, db, clock }: Core,
  feed: Pick<Feed, "id" | "sourceArn" | "start">,
): Promise<Lag> {
  const kinesis = await registry.port("kinesis");
  const stream = await kinesis.locate(feed.sourceArn);
  if (!stream) return {};
  const nowMs = clock.nowMs();
  let oldestMs = nowMs;
  for (const { number: shard } of await kinesis.listShards(stream)) {
    const { position } = await readCheckpoint(db, feed, { streamId: stream.streamId, shard });
    oldestMs = Math.min(oldestMs, (await kinesis.nextArrivalMs(stream, shard, position)) ?? nowMs);
  }
  return { lagMs: nowMs - oldestMs };
}
