// What a service gives so that its streams can be polled. Kinesis and DynamoDB each have this as their port.
import type { Tx } from "../../core/database/types.ts";
import type { Trace } from "../../core/trace/trace.ts";

/** A place in a stream. Every later record, in any shard, has a greater one: first by `atMs`, then by `seq`. */
export interface Position {
  atMs: number;
  seq: number;
}

/** A stream, or one of its fan-out consumers, as something to read from. */
export interface LocatedStream {
  /** Differs for a stream that was deleted and made again. */
  streamId: number;
  streamArn: string;
  consumerArn?: string | undefined;
  retentionMs: number;
  /** A read after this gives only the records that are yet to come. */
  head: Position;
}

export interface SourceShard {
  number: number;
  id: string;
  parents: number[];
}

export interface StreamRecord {
  position: Position;
  sequenceNumber: string;
  /** Records with the same key keep their order. For a table, any text that stands for the item's whole key. */
  partitionKey: string | undefined;
  /** For a table, the JSON of the record as a function gets it, without `eventSourceARN`. */
  data: Buffer;
  /** Of the request that wrote it. */
  trace?: Trace | undefined;
}

export interface ReadLimits {
  records: number;
  /** The first record is given whatever its size. */
  bytes: number;
}

/** `ended`: the shard is closed, and holds nothing after these. `behindMs` is 0 only when nothing more waits. */
export type ShardRead = { records: StreamRecord[]; next: Position; ended: boolean; behindMs: number };

/** With `retryAtMs`, the shard's read throughput is used up until then. */
export type SourceRead = ShardRead | { retryAtMs: number };

/** For readers inside the server. They share a shard's bytes with other readers, but use up none of its calls. */
export interface StreamSource {
  /** `arn` is that of a stream or a consumer. */
  locate(arn: string, tx?: Tx): Promise<LocatedStream | undefined>;
  /** Open and closed, parents first. */
  listShards(stream: LocatedStream): Promise<SourceShard[]>;
  /** `after` may have a `seq` of 0, to read from a time. Gives undefined once the stream or the consumer is gone. */
  read(stream: LocatedStream, shard: number, after: Position, limits: ReadLimits): Promise<SourceRead | undefined>;
  /**
   * Calls `wake` when the shard may have more to read, and when the stream is made, changed or deleted. Without a shard,
   * only for the latter. `arn` is as for `locate`. Returns the function that stops watching.
   */
  watch(arn: string, shard: number | undefined, wake: () => void): () => void;
}
