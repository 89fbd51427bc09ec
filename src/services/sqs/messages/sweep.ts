// Deletes what has expired, a slice at a time. A store has one sweep job while it holds anything, due when the first
// thing in it expires, and none once it is empty.

import type { Tx } from "../../../core/database/types.ts";
import type { Job } from "../../../core/jobs/job.ts";
import type { JobKind } from "../../../core/jobs/jobs.ts";
import type { Core } from "../../../core/service.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/clock.ts";
import { deleteWithinSlice, type SizedRow, withinSlice } from "../../../core/time/slices.ts";
import type { Queue } from "../queue.ts";
import { QUEUE_CHANGED } from "../waiting-rooms.ts";
import { releaseLapsed, SLICE } from "./availability.ts";
import { oldestVisibleMs } from "./depth.ts";
import { lockIfFifo, MEMO_MS } from "./fifo.ts";
import { QueueWork, type SqsParts, SWEEP, SWEEP_TRUSTED_MS } from "./queue-work.ts";
import { removeRows } from "./remove.ts";
import { idsOf, type MessageRow, traceOf } from "./rows.ts";

/** Empties the store of a queue that was purged or deleted. */
export const DISCARD: JobKind<{ storeId: number; lastRunMs: number }> = "sqs.discard";

/** Longer than any transaction that may still write to a discarded store. */
const STRAGGLERS_MS = 10 * MINUTE_MS;

const DELETE_SLICE = 250;

const EXPIRED = ["state = 0 AND lane IN (0, 1, 2)", "state <> 0"].map(
  (among) => `SELECT id, octet_length(body) AS bytes
    FROM sqs_messages WHERE store_id = ? AND ${among} AND sent_ms <= ? LIMIT ${DELETE_SLICE} FOR UPDATE SKIP LOCKED`,
);
// Only for the slice, as SQLite reads through a body to reach the trace behind it.
const OF_SLICE = "SELECT id, state, group_id, message_id, receive_count, trace FROM sqs_messages WHERE id = ANY(?)";
const DISCARDED = ["state = 0", "state <> 0"].map(
  (among) =>
    `SELECT id, octet_length(body) AS bytes FROM sqs_messages WHERE store_id = ? AND ${among} LIMIT ${DELETE_SLICE}`,
);

export function sweep(parts: SqsParts, job: Job<string>): Promise<void> {
  return parts.core.db.transact(async (tx) => {
    const queue = await parts.queues.find(job.payload, tx);
    const nextMs =
      queue && queue.storeId === Number(job.key)
        ? await QueueWork.run(parts, tx, (work) => sweepSlice(work, queue))
        : Number.POSITIVE_INFINITY;
    await (Number.isFinite(nextMs) ? job.reschedule(tx, nextMs) : job.finish(tx));
  });
}

/** Returns when to sweep again. */
async function sweepSlice(work: QueueWork, queue: Queue): Promise<number> {
  const { tx, nowMs } = work;
  const { storeId, retentionMs } = queue;
  await lockIfFifo(work, queue);
  let unfinished = await releaseLapsed(work, queue);
  for (const sql of EXPIRED) {
    const expired = await tx.all<SizedRow>(sql, storeId, nowMs - retentionMs);
    const rows = await tx.all<MessageRow>(OF_SLICE, idsOf(withinSlice(expired)));
    await removeRows(work, queue, rows);
    for (const row of rows) noteExpiry(work, queue, row);
    unfinished ||= rows.length < expired.length || rows.length === DELETE_SLICE;
  }
  if ((await deleteMemos(tx, storeId, nowMs)) === SLICE || unfinished) return nowMs;

  const left = await tx.get<{ hidden_ms: number | null; memo_ms: number | null; changed_ms: number | null }>(
    `SELECT (SELECT min(sent_ms) FROM sqs_messages WHERE store_id = ? AND state <> 0) AS hidden_ms,
       (SELECT min(expires_ms) FROM sqs_memos WHERE store_id = ? AND expires_ms > 0) AS memo_ms,
       (SELECT max(changed_ms) FROM sqs_counts WHERE store_id = ?) AS changed_ms`,
    storeId,
    storeId,
    storeId,
  );
  const never = Number.POSITIVE_INFINITY;
  // Nodes that sent lately still rely on this job, for whatever they store next.
  const changedMs = left?.changed_ms ?? 0;
  const reliedOnMs = nowMs < changedMs + 2 * SWEEP_TRUSTED_MS ? changedMs : never;
  const oldestMs = Math.min((await oldestVisibleMs(tx, queue)) ?? never, left?.hidden_ms ?? never, reliedOnMs);
  const memoMs = Math.min(left?.memo_ms ?? never, queue.fifo ? reliedOnMs + MEMO_MS : never);
  // The least pauses make things that expire close together share a run.
  return Math.min(Math.max(oldestMs + retentionMs, nowMs + SECOND_MS), Math.max(memoMs, nowMs + MINUTE_MS));
}

function noteExpiry({ core, tx }: QueueWork, queue: Queue, row: MessageRow): void {
  const fate = row.receive_count === 0 ? "received" : "deleted";
  const reason = `Nobody ${fate} the message within the queue's MessageRetentionPeriod of ${queue.retentionMs / SECOND_MS} seconds.`;
  const step = { action: "expire", resource: queue.arn, ids: [row.message_id] };
  core.tracer.note(traceOf(row), { ...step, outcome: "failed", error: "Expired", reason }, tx);
}

/** Call it in the transaction that takes the store from its queue. */
export async function discardStore(
  { jobs, clock, signals }: Core,
  tx: Tx,
  { storeId, arn, metrics }: Queue,
): Promise<void> {
  const nowMs = clock.nowMs();
  tx.useReserve();
  tx.afterCommit(metrics.touch);
  await jobs.cancel(tx, SWEEP, [String(storeId)]);
  await jobs.enqueue(tx, DISCARD, [{ dueMs: nowMs, payload: { storeId, lastRunMs: nowMs + STRAGGLERS_MS } }]);
  signals.afterCommit(tx, QUEUE_CHANGED, arn);
}

export function discard({ db, clock }: Core, job: Job<{ storeId: number; lastRunMs: number }>): Promise<void> {
  const { storeId, lastRunMs } = job.payload;
  return db.transact(async (tx) => {
    let deleted = await deleteMemos(tx, storeId, Number.MAX_SAFE_INTEGER);
    for (const sql of DISCARDED) {
      deleted += (await deleteWithinSlice(tx, "sqs_messages", await tx.all<SizedRow>(sql, storeId))).length;
    }
    if (deleted > 0) return job.reschedule(tx, clock.nowMs());
    if (db.dialect === "postgres" && clock.nowMs() < lastRunMs) return job.reschedule(tx, lastRunMs);
    await tx.run("DELETE FROM sqs_counts WHERE store_id = ?", storeId);
    await tx.run("DELETE FROM sqs_stores WHERE id = ?", storeId);
    await job.finish(tx);
  });
}

async function deleteMemos(tx: Tx, storeId: number, expiredByMs: number): Promise<number> {
  const sql = `SELECT key FROM sqs_memos WHERE store_id = ? AND expires_ms > 0 AND expires_ms <= ?
    ORDER BY expires_ms LIMIT ${SLICE}`;
  const keys = (await tx.all<{ key: string }>(sql, storeId, expiredByMs)).map(({ key }) => key);
  return keys.length > 0 ? tx.run("DELETE FROM sqs_memos WHERE store_id = ? AND key = ANY(?)", storeId, keys) : 0;
}
