// Feeds a stream to a sink: one reader for each shard, started only once the shard's parents are read to their end.
import { setMaxListeners } from "node:events";
import type { FeedRun } from "../feed-run.ts";
import { pruneProgress } from "./checkpoints.ts";
import { streamSourceOf } from "./kinds.ts";
import { pollShard } from "./shard-poller.ts";
import type { LocatedStream, SourceShard, StreamSource } from "./source.ts";

export async function pollStream(run: FeedRun): Promise<void> {
  return new StreamPoller(run, await streamSourceOf(run.core, run.feed.sourceArn)).poll();
}

class StreamPoller {
  readonly #run: FeedRun;
  readonly #source: StreamSource;
  readonly #reading = new Map<number, Promise<void>>();
  /** Not stored: after a restart, the first read behind a finished shard's checkpoint tells that it has ended. */
  readonly #finished = new Set<number>();
  #stream: LocatedStream | undefined;
  #gone = newController();
  /** Those that have no reader yet. */
  #waiting: SourceShard[] = [];
  #listed = new Set<number>();
  #changed = true;

  constructor(run: FeedRun, source: StreamSource) {
    this.#run = run;
    this.#source = source;
  }

  async poll(): Promise<void> {
    const run = this.#run;
    const bell = run.newBell();
    const lookAgain = (): void => {
      this.#changed = true;
      bell.ring();
    };
    const stopWatching = this.#source.watch(run.feed.sourceArn, undefined, lookAgain);
    while (!run.ending) {
      try {
        if (this.#changed) await this.#look();
        this.#startReadyShards(bell.ring);
        await bell.wait();
      } catch (error) {
        this.#changed = true;
        await run.recoverFrom(error);
      }
    }
    stopWatching();
    await Promise.all(this.#reading.values());
  }

  async #look(): Promise<void> {
    const { feed } = this.#run;
    this.#changed = false;
    const stream = await this.#source.locate(feed.sourceArn);
    if (this.#stream && this.#stream.streamId !== stream?.streamId) {
      this.#gone.abort();
      await Promise.all(this.#reading.values());
      this.#finished.clear();
      this.#stream = undefined;
      this.#gone = newController();
    }
    this.#waiting = [];
    if (!stream) return this.#run.report(`PROBLEM: Stream not found: ${feed.sourceArn}`, true);
    // The readers share this object, and so see a change of retention.
    this.#stream = Object.assign(this.#stream ?? {}, stream);
    const shards = await this.#source.listShards(stream);
    const listed = new Set(shards.map(({ number }) => number));
    if (this.#listed.size === 0 || [...this.#listed].some((shard) => !listed.has(shard))) {
      await this.#run.transact((tx) => pruneProgress(tx, feed.id, stream.streamId, [...listed]));
      for (const shard of this.#finished) if (!listed.has(shard)) this.#finished.delete(shard);
    }
    this.#listed = listed;
    this.#waiting = shards.filter(({ number }) => !this.#finished.has(number) && !this.#reading.has(number));
  }

  #startReadyShards(onEnd: () => void): void {
    const isDone = (shard: number): boolean =>
      this.#finished.has(shard) || !(this.#listed.has(shard) || this.#reading.has(shard));
    const stream = this.#stream;
    if (!stream) return;
    this.#waiting = this.#waiting.filter((shard) => {
      if (!shard.parents.every(isDone)) return true;
      const context = { run: this.#run, source: this.#source, stream, gone: this.#gone.signal, shard };
      const reading = pollShard(context).then((ended) => {
        if (ended) this.#finished.add(shard.number);
        this.#reading.delete(shard.number);
        onEnd();
      });
      this.#reading.set(shard.number, reading);
      return false;
    });
  }
}

/** Every shard may listen to it. */
function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
