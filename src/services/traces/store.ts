import { bulkInsert } from "../../core/database/bulk.ts";
import type { Database, Reader, Tx } from "../../core/database/types.ts";
import { DAY_MS } from "../../core/time/clock.ts";
import type { TraceStep } from "../../core/trace/step.ts";
import { chunked } from "../../core/values/lists.ts";

const MAX_AGE_MS = 7 * DAY_MS;
const MAX_STEPS = 30_000;
/** Counted apart, so that no amount of good traffic pushes a failure out. */
export const MAX_FAILURES = 10_000;
const SLICE_ROWS = 500;

interface NewRow {
  trace_id: string;
  stored_ms: number;
  failed: number;
  continued_in: string | null;
  ids: string;
  step: string;
  payload: string | null;
}

export interface StepRow extends Omit<NewRow, "stored_ms"> {
  id: number;
  cut: number;
}

const INSERT = bulkInsert<NewRow>("trace_steps", {
  trace_id: "TEXT",
  stored_ms: "INTEGER",
  failed: "INTEGER",
  continued_in: "TEXT",
  ids: "TEXT",
  step: "TEXT",
  payload: "TEXT",
});

/** PostgreSQL's text cannot hold NUL. */
export function storable(text: string): string {
  return text.replaceAll("\0", "\ufffd");
}

export function toStep({ trace_id, ids, step, payload }: StepRow): TraceStep {
  return { traceId: trace_id, ...JSON.parse(step), ids: ids ? ids.split("\n") : [], payload: payload ?? undefined };
}

export async function storeSteps(db: Database, steps: readonly TraceStep[], cutIds: readonly string[]): Promise<void> {
  const stored_ms = Date.now();
  for (const slice of chunked(steps, SLICE_ROWS)) {
    const rows = slice.map((step) => ({
      trace_id: step.traceId,
      stored_ms,
      failed: Number(step.outcome === "failed"),
      continued_in: step.continuedIn ?? null,
      ids: storable(step.ids.join("\n")),
      step: JSON.stringify({ ...step, traceId: undefined, ids: undefined, payload: undefined }),
      payload: step.payload === undefined ? null : storable(step.payload),
    }));
    await db.transact((tx) => tx.runBulk(INSERT, rows));
  }
  if (cutIds.length > 0) await db.transact((tx) => markCut(tx, cutIds));
  await dropOldest(db);
}

/** Keeps the table within its age and its counts. */
async function dropOldest(db: Database): Promise<void> {
  const newestId = await lastId(db);
  const sql = "SELECT id FROM trace_steps WHERE failed = 1 ORDER BY id DESC LIMIT 1 OFFSET ?";
  const failure = await db.get<{ id: number }>(sql, MAX_FAILURES);
  await dropThrough(db, 0, newestId - MAX_STEPS);
  await dropThrough(db, 1, failure?.id ?? 0);
}

export async function lastId(reader: Reader): Promise<number> {
  return (await reader.get<{ id: number | null }>("SELECT MAX(id) AS id FROM trace_steps"))?.id ?? 0;
}

async function dropThrough(db: Database, failed: number, throughId: number): Promise<void> {
  const sql = "SELECT id, stored_ms FROM trace_steps WHERE failed = ? ORDER BY id LIMIT ?";
  for (;;) {
    const oldest = await db.all<{ id: number; stored_ms: number }>(sql, failed, SLICE_ROWS);
    const ids = oldest
      .filter((row) => row.id <= throughId || row.stored_ms < Date.now() - MAX_AGE_MS)
      .map(({ id }) => id);
    if (ids.length === 0) return;
    await db.transact(async (tx) => {
      const gone = await tx.all<{ trace_id: string }>(
        "DELETE FROM trace_steps WHERE id = ANY(?) RETURNING trace_id",
        ids,
      );
      await markCut(tx, [...new Set(gone.map((row) => row.trace_id))]);
    });
  }
}

/** One row of each trace carries the mark: the newest, which is dropped last. */
async function markCut(tx: Tx, traceIds: readonly string[]): Promise<void> {
  await tx.run(
    `UPDATE trace_steps SET cut = 1
     WHERE id IN (SELECT MAX(id) FROM trace_steps WHERE trace_id = ANY(?) GROUP BY trace_id) AND cut = 0`,
    traceIds,
  );
}
