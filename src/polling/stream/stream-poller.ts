// Feeds a stream to a sink: one reader for each shard, started only once the shard's parents are read to their end.
import { setMaxListeners } from "node:events";
import type { FeedRun } from "../feed-run.ts";
import { pruneProgress } from "./checkpoints.ts";
import { streamSourceOf } from "./kinds.ts";
import { pollShard } from "./shard-poller.ts";
import type { LocatedStream, SourceShard } from "./source.ts";

export async function pollStream(run: FeedRun): Promise<void> {
  const { id, sourceArn } = run.feed;
  const source = await streamSourceOf(run.core, sourceArn);
  const bell = run.newBell();
  const reading = new Map<number, Promise<void>>();
  /** Not stored: after a restart, the first read behind a finished shard's checkpoint tells that it has ended. */
  const finished = new Set<number>();
  let stream: LocatedStream | undefined;
  let gone = newController();
  /** Those that have no reader yet. */
  let waiting: SourceShard[] = [];
  let listed = new Set<number>();
  let hasChanged = true;

  async function look(): Promise<void> {
    hasChanged = false;
    const located = await source.locate(sourceArn);
    if (stream && stream.streamId !== located?.streamId) {
      gone.abort();
      await Promise.all(reading.values());
      finished.clear();
      stream = undefined;
      gone = newController();
    }
    waiting = [];
    if (!located) return run.report(`PROBLEM: Stream not found: ${sourceArn}`, true);
    // The readers share this object, and so see a change of retention.
    stream = Object.assign(stream ?? {}, located);
    const shards = await source.listShards(located);
    const numbers = new Set(shards.map(({ number }) => number));
    if (listed.size === 0 || [...listed].some((shard) => !numbers.has(shard))) {
      await run.transact((tx) => pruneProgress(tx, id, located.streamId, [...numbers]));
      for (const shard of finished) if (!numbers.has(shard)) finished.delete(shard);
    }
    listed = numbers;
    waiting = shards.filter(({ number }) => !finished.has(number) && !reading.has(number));
  }

  function startReadyShards(stream: LocatedStream): void {
    const isDone = (shard: number): boolean => finished.has(shard) || !(listed.has(shard) || reading.has(shard));
    waiting = waiting.filter((shard) => {
      if (!shard.parents.every(isDone)) return true;
      const reader = pollShard({ run, source, stream, gone: gone.signal, shard }).then((ended) => {
        if (ended) finished.add(shard.number);
        reading.delete(shard.number);
        bell.ring();
      });
      reading.set(shard.number, reader);
      return false;
    });
  }

  const stopWatching = source.watch(sourceArn, undefined, () => {
    hasChanged = true;
    bell.ring();
  });
  while (!run.ending) {
    try {
      if (hasChanged) await look();
      if (stream) startReadyShards(stream);
      await bell.wait();
    } catch (error) {
      hasChanged = true;
      await run.recoverFrom(error);
    }
  }
  stopWatching();
  await Promise.all(reading.values());
}

/** Every shard may listen to it. */
function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
