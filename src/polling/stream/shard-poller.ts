// Reads one shard, and sends its records down lanes by partition key. The lanes do not wait for each other: the reader
// goes on while one of them can take more, until the records that are not yet settled fill its room. The checkpoint is
// just before the earliest of those.
import { crc32 } from "node:zlib";
import type { Doorbell } from "../../core/coordination/doorbell.ts";
import type { Tx } from "../../core/database/types.ts";
import { sumOf } from "../../core/values/lists.ts";
import { MAX_BATCH_BYTES, toItem } from "../batches.ts";
import type { FeedRules } from "../feed.ts";
import { type Checkpoint, type CheckpointKey, readCheckpoint, saveCheckpoint } from "./checkpoints.ts";
import { streamKindOf } from "./kinds.ts";
import { Lane, type LaneContext } from "./lane.ts";
import { Setbacks } from "./setbacks.ts";
import type { ShardContext } from "./shard.ts";
import type { Position, StreamRecord } from "./source.ts";
import { TumblingWindows } from "./tumbling-window.ts";

/** Base64 makes a third more of it. */
const READ_BYTES = (MAX_BATCH_BYTES * 3) / 4;

/** Resolves to true once a closed shard is done, and to false when the run ends or the stream is gone. */
export async function pollShard(context: ShardContext): Promise<boolean> {
  const { run, stream, shard, gone } = context;
  const { name, idColumn } = run.owner.table;
  const idFromFeedRow = `${idColumn} FROM ${name} WHERE ${idColumn} = ? FOR KEY SHARE`;
  const key = { feedId: run.feed.id, streamId: stream.streamId, shard: shard.number, idFromFeedRow };
  while (!run.ending && !gone.aborted) {
    try {
      const checkpoint = await readCheckpoint(run.core.db, run.feed, key);
      const setbacks = await Setbacks.load(run.core.db, key);
      const end = await new ShardPoller(context, key, checkpoint, setbacks).poll();
      if (end !== "stopped") return end === "finished";
    } catch (error) {
      await run.recoverFrom(error);
    }
  }
  return false;
}

/** A window's state goes from batch to batch, so it has one lane. */
function laneCount({ lanes = 1, tumblingWindowMs }: FeedRules): number {
  return tumblingWindowMs ? 1 : lanes;
}

class ShardPoller {
  readonly #context: LaneContext;
  readonly #key: CheckpointKey;
  readonly #bell: Doorbell;
  readonly #lanes: Lane[];
  readonly #busy = new Map<Lane, Promise<void>>();
  #readUpTo: Position;
  /** When the shard may next have something to give. */
  #readAtMs = 0;
  /** Every record that arrived before this time has been read. */
  #completeUntilMs = 0;
  #end: "finished" | "gone" | undefined;
  #broken: { error: unknown } | undefined;
  #saving: Promise<void> = Promise.resolve();

  constructor(context: ShardContext, key: CheckpointKey, from: Checkpoint, setbacks: Setbacks) {
    const { run, gone } = context;
    const { tumblingWindowMs } = run.feed.rules;
    const length = laneCount(run.feed.rules);
    const hasChanged = (rules: FeedRules): boolean =>
      laneCount(rules) !== length || rules.tumblingWindowMs !== tumblingWindowMs;
    this.#key = key;
    this.#bell = run.newBell();
    this.#readUpTo = from.position;
    this.#context = {
      ...context,
      setbacks,
      windows: tumblingWindowMs ? new TumblingWindows(tumblingWindowMs, from.window) : undefined,
      isStopped: () =>
        run.ending || gone.aborted || this.#end === "gone" || !!this.#broken || hasChanged(run.feed.rules),
      saveProgress: () => this.#saveProgress(),
      writeProgress: (tx) => this.#writeProgress(tx),
    };
    const laneSeqs = from.laneSeqs?.length === length ? from.laneSeqs : [];
    this.#lanes = Array.from({ length }, (_, index) => new Lane(this.#context, laneSeqs[index] ?? 0));
  }

  async poll(): Promise<"finished" | "gone" | "stopped"> {
    const { run, source, shard, windows, isStopped } = this.#context;
    const wake = (): void => {
      this.#readAtMs = 0;
      this.#bell.ring();
    };
    const stopWatching = source.watch(run.feed.sourceArn, shard.number, wake);
    run.onUpdate.add(wake);
    try {
      while (!isStopped()) {
        if (this.#nextReadMs() <= run.core.clock.nowMs()) await this.#read();
        if (isStopped()) break;
        const untilMs = Math.min(...this.#lanes.map((lane) => this.#startIfDue(lane)), this.#nextReadMs());
        if (this.#end && this.#busy.size === 0 && !windows?.open) return this.#end;
        if (untilMs > run.core.clock.nowMs())
          await this.#bell.wait({ untilMs: Number.isFinite(untilMs) ? untilMs : undefined });
      }
    } catch (error) {
      this.#broken = { error };
    } finally {
      stopWatching();
      run.onUpdate.delete(wake);
    }
    // All lanes must stop before the shard is read again, or two batches could hold one key.
    await Promise.all(this.#busy.values());
    if (this.#broken) throw this.#broken.error;
    return this.#end === "gone" ? "gone" : "stopped";
  }

  #hungryLanes(): Lane[] {
    return this.#lanes.filter((lane) => !this.#busy.has(lane) && !lane.isFull);
  }

  #nextReadMs(): number {
    const hasRoom = sumOf(this.#lanes, ({ bytes }) => bytes) < MAX_BATCH_BYTES * this.#lanes.length;
    if (this.#end || !hasRoom || this.#hungryLanes().length === 0) return Number.POSITIVE_INFINITY;
    // A window closes only after a read that began past its end.
    const endMs = this.#context.windows?.open?.endMs ?? 0;
    const isAtTip = this.#readAtMs === Number.POSITIVE_INFINITY;
    return isAtTip && endMs > this.#completeUntilMs ? endMs : this.#readAtMs;
  }

  async #read(): Promise<void> {
    const { run, source, stream, shard } = this.#context;
    const gathered = sumOf(this.#hungryLanes(), ({ pending }) => pending.length);
    const lanes = this.#lanes.length;
    const limits = { records: run.feed.rules.batchSize * lanes - gathered, bytes: READ_BYTES * lanes };
    const startedMs = run.core.clock.nowMs();
    // Set first, so that a wake-up during the read is kept.
    this.#readAtMs = Number.POSITIVE_INFINITY;
    await run.checkAccess();
    const read = await source.read(stream, shard.number, this.#readUpTo, limits);
    if (!read) this.#end = "gone";
    else if ("retryAtMs" in read) this.#readAtMs = Math.min(this.#readAtMs, read.retryAtMs);
    else {
      const roleArn = read.records.length > 0 ? await run.feed.sink.roleArn() : "";
      const hasMoved = read.next.seq !== this.#readUpTo.seq;
      const added = this.#addToLanes(read.records, roleArn);
      this.#readUpTo = read.next;
      if (read.behindMs > 0) this.#readAtMs = 0;
      else this.#completeUntilMs = startedMs;
      if (read.ended) this.#end = "finished";
      // No lane will move the checkpoint past what was filtered out.
      if (hasMoved && added === 0) await this.#saveProgress();
    }
  }

  #addToLanes(records: readonly StreamRecord[], roleArn: string): number {
    if (records.length === 0) return 0;
    const { run, shard, setbacks } = this.#context;
    const { sourceArn } = run.feed;
    const origin = { sourceArn, region: run.region, shardId: shard.id, roleArn };
    const { toEvent } = streamKindOf(sourceArn);
    const readMs = run.core.clock.nowMs();
    const lanes = this.#lanes;
    let [added, filtered] = [0, 0];
    for (const [index, record] of records.entries()) {
      const { position, sequenceNumber: id, partitionKey = id, trace } = record;
      const lane = lanes[lanes.length === 1 ? 0 : crc32(partitionKey) % lanes.length] as Lane;
      if (position.seq <= lane.settledSeq || setbacks.of(position.seq)?.discarded) continue;
      const { event, filterInput } = toEvent(record, origin);
      if (run.passes({ id, trace }, filterInput)) {
        const after = records[index - 1]?.position ?? this.#readUpTo;
        lane.add({ ...toItem(id, event, trace), record, after, readMs });
        added++;
      } else filtered++;
    }
    run.feed.count?.("polled", added + filtered);
    if (filtered > 0) run.feed.count?.("filtered", filtered);
    return added;
  }

  /** Starts the lane's next piece of work if that is due, and otherwise tells when it will be. */
  #startIfDue(lane: Lane): number {
    if (this.#busy.has(lane)) return Number.POSITIVE_INFINITY;
    const { run, windows } = this.#context;
    const [first] = lane.pending;
    const readUntilMs = this.#end ? Number.POSITIVE_INFINITY : this.#completeUntilMs;
    if (windows?.open && (windows.isOverfull || (first?.record.position.atMs ?? readUntilMs) >= windows.open.endMs)) {
      this.#start(lane, lane.closeWindow());
    } else if (first) {
      const dueMs = lane.isFull || this.#end ? 0 : first.readMs + run.feed.rules.batchingWindowMs;
      if (dueMs > run.core.clock.nowMs()) return dueMs;
      this.#start(lane, lane.processBatch());
    }
    return Number.POSITIVE_INFINITY;
  }

  #start(lane: Lane, work: Promise<void>): void {
    const noteError = (error: unknown): void => {
      this.#broken ??= { error };
    };
    const free = (): void => {
      this.#busy.delete(lane);
      this.#bell.ring();
    };
    this.#busy.set(lane, work.catch(noteError).then(free));
  }

  /** One at a time, so that an older checkpoint never replaces a newer one. */
  #saveProgress(): Promise<void> {
    this.#saving = this.#saving.then(() => this.#context.run.transact((tx) => this.#writeProgress(tx)));
    return this.#saving;
  }

  async #writeProgress(tx: Tx): Promise<void> {
    const { setbacks, windows } = this.#context;
    let position = this.#readUpTo;
    for (const { after } of this.#lanes.flatMap(({ pending }) => pending[0] ?? [])) {
      if (after.seq <= position.seq) position = after;
    }
    const laneSeqs = this.#lanes.length > 1 ? this.#lanes.map(({ settledSeq }) => settledSeq) : undefined;
    await saveCheckpoint(tx, this.#key, { position, laneSeqs, window: windows?.open });
    await setbacks.forgetUpTo(tx, position.seq);
  }
}
