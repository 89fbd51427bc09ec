// How far a feed has come in each shard: everything up to its checkpoint was processed, filtered out or discarded.
// The tables are among the migrations of event-sources, which was their first user.
import type { Reader, Tx } from "../../core/database/types.ts";
import type { Feed } from "../feed.ts";
import type { Position } from "./source.ts";
import type { OpenWindow } from "./tumbling-window.ts";

const PROGRESS_TABLES = ["event_source_checkpoints", "event_source_setbacks"];

export interface CheckpointKey {
  feedId: string;
  streamId: number;
  shard: number;
  /** The end of a SELECT that gives the feed's ID, and holds its row, only while the feed exists. */
  idFromFeedRow: string;
}

export interface Checkpoint {
  position: Position;
  /** With several lanes, the last record that each has settled. A lane may be far past `position`. */
  laneSeqs?: number[] | undefined;
  window?: OpenWindow | undefined;
}

/** Without a checkpoint, where the feed begins. A stream that was made again is read from its beginning. */
export async function readCheckpoint(
  reader: Reader,
  { id, start }: Pick<Feed, "id" | "start">,
  { streamId, shard }: Pick<CheckpointKey, "streamId" | "shard">,
): Promise<Checkpoint> {
  const sql = "SELECT at_ms, seq, details FROM event_source_checkpoints WHERE uuid = ? AND stream_id = ? AND shard = ?";
  const row = await reader.get<{ at_ms: number; seq: number; details: string | null }>(sql, id, streamId, shard);
  if (row) return { position: { atMs: row.at_ms, seq: row.seq }, ...JSON.parse(row.details ?? "{}") };
  return { position: start?.streamId === streamId ? start.after : { atMs: 0, seq: 0 } };
}

/** Stores nothing for a feed that was deleted. */
export async function saveCheckpoint(tx: Tx, key: CheckpointKey, { position, ...details }: Checkpoint): Promise<void> {
  // On a full disk, the same batch would otherwise come again every second.
  tx.useReserve();
  await tx.run(
    `INSERT INTO event_source_checkpoints (stream_id, shard, at_ms, seq, details, uuid)
     SELECT CAST(? AS INTEGER), CAST(? AS INTEGER), CAST(? AS INTEGER), CAST(? AS INTEGER), CAST(? AS TEXT),
       ${key.idFromFeedRow}
     ON CONFLICT (uuid, stream_id, shard)
     DO UPDATE SET at_ms = excluded.at_ms, seq = excluded.seq, details = excluded.details`,
    key.streamId,
    key.shard,
    position.atMs,
    position.seq,
    JSON.stringify(details),
    key.feedId,
  );
}

/** Call it in the transaction that deletes a feed, after that of its row. */
export async function deleteProgress(tx: Tx, feedId: string): Promise<void> {
  for (const table of PROGRESS_TABLES) await tx.run(`DELETE FROM ${table} WHERE uuid = ?`, feedId);
}

/** Deletes the progress in shards that have expired, and in an earlier stream of the same name. */
export async function pruneProgress(tx: Tx, feedId: string, streamId: number, shards: number[]): Promise<void> {
  for (const table of PROGRESS_TABLES) {
    const sql = `DELETE FROM ${table} WHERE uuid = ? AND (stream_id <> ? OR shard <> ALL(?))`;
    await tx.run(sql, feedId, streamId, shards);
  }
}
