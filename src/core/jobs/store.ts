// A job is waiting while `node_id` is null, and claimed otherwise. Enqueueing the key of a claimed job sets `requeued`:
// the row then describes the next run, and outlives the one under way.
import { bulkInsert } from "../database/bulk.ts";
import type { Reader, Tx } from "../database/types.ts";

export interface NewJobRow {
  kind: string;
  key: string | null;
  due_ms: number;
  payload: string;
}

export interface JobRow extends Omit<NewJobRow, "kind"> {
  id: number;
  claims: number;
}

const COLUMNS = { kind: "TEXT", key: "TEXT", due_ms: "INTEGER", payload: "TEXT" } as const;
const ON_SAME_KEY = `ON CONFLICT (kind, key) WHERE key IS NOT NULL
  DO UPDATE SET payload = excluded.payload, claims = 0, requeued = 1`;
const REPLACE = bulkInsert<NewJobRow>("jobs", COLUMNS, `${ON_SAME_KEY}, due_ms = excluded.due_ms`);
const BRING_FORWARD = bulkInsert<NewJobRow>(
  "jobs",
  COLUMNS,
  `${ON_SAME_KEY}, due_ms = excluded.due_ms
   WHERE excluded.due_ms < jobs.due_ms OR (jobs.node_id IS NOT NULL AND jobs.requeued = 0)`,
);

export async function insertJobs(tx: Tx, rows: readonly NewJobRow[], keepEarlier: boolean): Promise<void> {
  await tx.runBulk(keepEarlier ? BRING_FORWARD : REPLACE, rows);
}

export async function insertClaimed(tx: Tx, row: NewJobRow, nodeId: string): Promise<JobRow> {
  const { kind, key, due_ms, payload } = row;
  const sql = "INSERT INTO jobs (kind, key, due_ms, payload, claims, node_id) VALUES (?, ?, ?, ?, 1, ?) RETURNING id";
  const { id } = (await tx.get(sql, kind, key, due_ms, payload, nodeId)) as { id: number };
  return { id, key, due_ms, payload, claims: 1 };
}

export async function deleteJobs(tx: Tx, kind: string, keys: readonly string[]): Promise<void> {
  await tx.run("DELETE FROM jobs WHERE kind = ? AND key IS NOT NULL AND key = ANY(?)", kind, keys);
}

// The first job is taken whatever its size. Neither database reads a payload to tell its length.
const DUE = `SELECT id FROM (
    SELECT id, SUM(bytes) OVER (ORDER BY due_ms, id) - bytes AS bytes_before FROM (
      SELECT id, due_ms, octet_length(payload) AS bytes FROM jobs WHERE kind = ? AND node_id IS NULL AND due_ms <= ?
      ORDER BY due_ms, id LIMIT ? FOR UPDATE SKIP LOCKED
    ) AS due
  ) AS sized WHERE bytes_before < ?`;
// A node that was taken for dead claims nothing until it has a new ID. It could otherwise get back a job that it is still
// running, and both runs would pass for the holder.
const claim = (chosen: string): string => `UPDATE jobs SET node_id = ?, claims = claims + 1, requeued = 0
  WHERE EXISTS (SELECT 1 FROM nodes WHERE nodes.id = ?) AND id ${chosen} RETURNING id, key, due_ms, payload, claims`;
// With `IN`, PostgreSQL may join the due jobs to the whole table.
const CLAIM = { sqlite: claim(`IN (${DUE})`), postgres: claim(`= ANY(ARRAY(${DUE}))`) };

export async function claimJobs(
  tx: Tx,
  kind: string,
  nodeId: string,
  nowMs: number,
  limit: { count: number; payloadBytes: number },
): Promise<JobRow[]> {
  const rows = await tx.all<JobRow>(CLAIM, nodeId, nodeId, kind, nowMs, limit.count, limit.payloadBytes);
  return rows.sort((a, b) => a.due_ms - b.due_ms || a.id - b.id);
}

export async function nextDueMs(reader: Reader, kind: string): Promise<number | undefined> {
  const sql = "SELECT due_ms FROM jobs WHERE kind = ? AND node_id IS NULL ORDER BY due_ms LIMIT 1";
  return (await reader.get<{ due_ms: number }>(sql, kind))?.due_ms;
}

/** Each kind that has a waiting job, with its earliest time. It steps from kind to kind through the index. */
export async function waitingKinds(reader: Reader): Promise<{ kind: string; due_ms: number }[]> {
  const sql = "SELECT kind, due_ms FROM jobs WHERE node_id IS NULL AND kind > ? ORDER BY kind, due_ms LIMIT 1";
  const kinds: { kind: string; due_ms: number }[] = [];
  for (;;) {
    const next = await reader.get<{ kind: string; due_ms: number }>(sql, kinds.at(-1)?.kind ?? "");
    if (!next) return kinds;
    kinds.push(next);
  }
}

export async function holdsJob(tx: Tx, id: number, nodeId: string): Promise<boolean> {
  return (await tx.get("SELECT 1 FROM jobs WHERE id = ? AND node_id = ? FOR UPDATE", id, nodeId)) !== undefined;
}

/** Ends claims. Returns how many of them were still held, and whether any of those jobs waits to run again. */
export async function finishJobs(tx: Tx, ids: number[], nodeId: string): Promise<{ held: number; requeued: boolean }> {
  // SQLite builds a table for a list, even one of a single ID.
  const [chosen, value] = ids.length === 1 ? ["?", ids[0] as number] : ["ANY(?)", ids];
  const deleted = await tx.run(`DELETE FROM jobs WHERE id = ${chosen} AND node_id = ? AND requeued = 0`, value, nodeId);
  if (deleted === ids.length) return { held: deleted, requeued: false };
  const released = await tx.run("UPDATE jobs SET node_id = NULL WHERE id = ANY(?) AND node_id = ?", ids, nodeId);
  return { held: deleted + released, requeued: released > 0 };
}

/** Makes a claimed job wait again, unless it was enqueued anew meanwhile: that one stands, at the earlier time. */
export async function releaseJob(
  tx: Tx,
  nodeId: string,
  { id, due_ms, payload }: Pick<JobRow, "id" | "due_ms" | "payload">,
): Promise<boolean> {
  tx.useReserve();
  const sql = `UPDATE jobs SET node_id = NULL, claims = 0,
      due_ms = CASE WHEN requeued = 1 THEN LEAST(due_ms, ?) ELSE ? END,
      payload = CASE WHEN requeued = 1 THEN payload ELSE ? END
    WHERE id = ? AND node_id = ?`;
  return (await tx.run(sql, due_ms, due_ms, payload, id, nodeId)) > 0;
}

/**
 * After a run that threw. A commit that seemed to fail may have rescheduled the job, and this node may have claimed that
 * next run already. It must be left alone.
 */
export async function retryJob(tx: Tx, nodeId: string, { id, due_ms, payload }: JobRow, atMs: number): Promise<void> {
  tx.useReserve();
  const sql = `UPDATE jobs SET node_id = NULL, due_ms = CASE WHEN requeued = 1 THEN LEAST(due_ms, ?) ELSE ? END
    WHERE id = ? AND node_id = ? AND (requeued = 1 OR (due_ms = ? AND payload = ?))`;
  await tx.run(sql, atMs, atMs, id, nodeId, due_ms, payload);
}

/** Frees this node's claims that nothing is running: those whose commit or release was cut off. */
export async function releaseStrays(tx: Tx, kind: string, nodeId: string, runningIds: number[]): Promise<void> {
  const sql = "UPDATE jobs SET node_id = NULL WHERE node_id = ? AND kind = ? AND id <> ALL(?)";
  await tx.run(sql, nodeId, kind, runningIds);
}
