import type { MetricsName } from "@aws-sdk/client-kinesis";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { HOUR_MS } from "../../../core/time/clock.ts";
import type { Position } from "../../../polling/stream/source.ts";
import { streamNotFound } from "../errors.ts";
import { streamNameIn } from "../names.ts";

export interface StreamSettings {
  retentionHours: number;
  /** What had expired when retention was last raised. It stays expired. */
  expiredBeforeMs: number;
  maxRecordKiB: number;
  /** The `AUTO` distribution strategy. */
  spreadsRecords: boolean;
  shardMetrics: MetricsName[];
  warmMiBps?: number | undefined;
  keyId?: string | undefined;
  /** The times of the last day's changes, of which AWS allows only so many. */
  scaledAtMs: number[];
  switchedAtMs: number[];
  /** In the ARN of the newest consumer. No two consumers may get the same ARN. */
  consumerSeconds: number;
}

/** A copy of the row. Whoever has locked it changes the copy and saves it. */
export interface Stream {
  readonly id: number;
  readonly arn: string;
  readonly region: string;
  readonly name: string;
  readonly createdMs: number;
  readonly settings: StreamSettings;
  onDemand: boolean;
  head: Position;
  nextShard: number;
  openShards: number;
  trimScheduled: boolean;
}

export type NewStream = Pick<Stream, "arn" | "region" | "name" | "createdMs" | "onDemand" | "settings">;

interface StreamRow {
  id: number;
  arn: string;
  region: string;
  name: string;
  created_ms: number;
  on_demand: number;
  settings: string;
  last_ms: number;
  last_seq: number;
  next_shard: number;
  open_shards: number;
  trim_scheduled: number;
}

export async function findStream(reader: Reader, arn: string): Promise<Stream | undefined> {
  const row = await reader.get<StreamRow>("SELECT * FROM kinesis_streams WHERE arn = ?", arn);
  return row && toStream(row);
}

export async function requireStream(reader: Reader, arn: string): Promise<Stream> {
  const stream = await findStream(reader, arn);
  if (!stream) throw streamNotFound(streamNameIn(arn));
  return stream;
}

export async function lockStreamIfAny(tx: Tx, arn: string): Promise<Stream | undefined> {
  const row = await tx.get<StreamRow>("SELECT * FROM kinesis_streams WHERE arn = ? FOR UPDATE", arn);
  return row && toStream(row);
}

export async function lockStream(tx: Tx, arn: string): Promise<Stream> {
  const stream = await lockStreamIfAny(tx, arn);
  if (!stream) throw streamNotFound(streamNameIn(arn));
  return stream;
}

export async function streamsAfter(reader: Reader, region: string, name: string, limit: number): Promise<Stream[]> {
  const sql = "SELECT * FROM kinesis_streams WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
  return (await reader.all<StreamRow>(sql, region, name, limit)).map(toStream);
}

/** Undefined if the name is taken. */
export async function insertStream(tx: Tx, stream: NewStream): Promise<Stream | undefined> {
  const row = await tx.get<StreamRow>(
    `INSERT INTO kinesis_streams (arn, region, name, created_ms, last_ms, on_demand, settings)
     VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (arn) DO NOTHING RETURNING *`,
    stream.arn,
    stream.region,
    stream.name,
    stream.createdMs,
    stream.createdMs,
    Number(stream.onDemand),
    JSON.stringify(stream.settings),
  );
  return row && toStream(row);
}

export async function saveStream(tx: Tx, stream: Stream): Promise<void> {
  await tx.run(
    `UPDATE kinesis_streams SET on_demand = ?, settings = ?, last_ms = ?, last_seq = ?, next_shard = ?, open_shards = ?,
     trim_scheduled = ? WHERE id = ?`,
    Number(stream.onDemand),
    JSON.stringify(stream.settings),
    stream.head.atMs,
    stream.head.seq,
    stream.nextShard,
    stream.openShards,
    Number(stream.trimScheduled),
    stream.id,
  );
}

export async function deleteStreamRow(tx: Tx, stream: Stream): Promise<void> {
  await tx.run("DELETE FROM kinesis_streams WHERE id = ?", stream.id);
}

/** Moves the head on by one. Its time never falls, even when this node's clock is behind another's. */
export function takePosition(stream: Stream, nowMs: number): Position {
  stream.head = { atMs: Math.max(stream.head.atMs, nowMs), seq: stream.head.seq + 1 };
  return stream.head;
}

export function retentionMs({ settings }: Stream): number {
  return settings.retentionHours * HOUR_MS;
}

/** What arrived before this has expired, whether or not it is deleted yet. */
export function horizonMs(stream: Stream, nowMs: number): number {
  return Math.max(stream.settings.expiredBeforeMs, nowMs - retentionMs(stream));
}

function toStream(row: StreamRow): Stream {
  return {
    id: row.id,
    arn: row.arn,
    region: row.region,
    name: row.name,
    createdMs: row.created_ms,
    settings: JSON.parse(row.settings) as StreamSettings,
    onDemand: row.on_demand === 1,
    head: { atMs: row.last_ms, seq: row.last_seq },
    nextShard: row.next_shard,
    openShards: row.open_shards,
    trimScheduled: row.trim_scheduled === 1,
  };
}
