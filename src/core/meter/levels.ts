import type { Tx } from "../database/types.ts";

/**
 * Records what a resource holds from now on, in the transaction that changes it. A level that is left out is 0, so `{}`
 * goes with a deletion. Only changes are stored: an idle resource costs no timer.
 */
export async function setLevels(tx: Tx, arn: string, nowMs: number, levels: Record<string, number>): Promise<void> {
  const sql = `INSERT INTO meter_levels (arn, since_ms, levels) VALUES (?, ?, ?)
    ON CONFLICT (arn, since_ms) DO UPDATE SET levels = excluded.levels`;
  await tx.run(sql, arn, nowMs, JSON.stringify(levels));
}

/** Forgets the levels that had been replaced by that time. */
export async function pruneLevels(tx: Tx, beforeMs: number): Promise<void> {
  const sql = `DELETE FROM meter_levels WHERE EXISTS (
    SELECT 1 FROM meter_levels later
    WHERE later.arn = meter_levels.arn AND later.since_ms > meter_levels.since_ms AND later.since_ms <= ?
  )`;
  await tx.run(sql, beforeMs);
}
