// Background work that ends and deletes executions, always in bounded slices.

import type { Tx } from "../../../core/database/types.ts";
import type { Job } from "../../../core/jobs/job.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import { Pacer } from "../../../core/time/slices.ts";
import type { Context } from "../context.ts";
import { PURGE, TURN } from "../job-kinds.ts";
import type { Failure } from "../language/errors.ts";
import { expiredIds, firstExpiryMs, someIds } from "../store/execution-lists.ts";
import { RETENTION_MS, STATUSES } from "../store/execution-rows.ts";
import { deleteExecutions, findStandardExecution, lockExecution } from "../store/executions.ts";
import { deleteSomeHistory } from "../store/history.ts";
import { deleteRevisions, hasMachines } from "../store/machines.ts";
import { deleteMapRunsOf, deleteSomeInputs } from "../store/map-runs.ts";
import { abort } from "./turn.ts";

const DELETES_PER_SLICE = 200;
const DELETES_AT_ONCE = 20;
const ABORTS_PER_SLICE = 50;

/** Aborts an execution if it is running, and takes away the job that it waited with. */
export async function stop(context: Context, tx: Tx, id: string, failure?: Failure): Promise<number | undefined> {
  const execution = await lockExecution(tx, id);
  if (execution?.status !== "RUNNING") return execution?.sortMs;
  const stopMs = await abort(context, tx, execution, failure);
  await context.jobs.cancel(tx, TURN, [id]);
  return stopMs;
}

/** Aborts some of a machine's or a Map Run's running executions, and resolves to their IDs. */
export async function stopSome(context: Context, tx: Tx, listId: string, cause?: string): Promise<string[]> {
  const ids = await someIds(tx, listId, ["RUNNING"], ABORTS_PER_SLICE);
  const pacer = new Pacer();
  for (const [at, id] of ids.entries()) {
    await stop(context, tx, id, { cause });
    if (pacer.isDue) return ids.slice(0, at + 1);
  }
  return ids;
}

export async function stopChild(context: Context, job: Job<{ arn: string }>): Promise<void> {
  const child = await findStandardExecution(context.db, job.payload.arn);
  if (!child) return;
  await context.db.transact(async (tx) => {
    const cause = "The Task state that started this execution was aborted or timed out.";
    await stop(context, tx, child.id, { cause });
    await job.finish(tx);
  });
}

/** Deletes as many of the executions as a slice has time for, since that goes by their bytes. Resolves to true for all. */
async function removeSome({ jobs, clock }: Context, tx: Tx, ids: string[]): Promise<boolean> {
  const pacer = new Pacer();
  for (let from = 0; from < ids.length; from += DELETES_AT_ONCE) {
    const some = ids.slice(from, from + DELETES_AT_ONCE);
    while (await deleteSomeHistory(tx, some)) if (pacer.isDue) return false;
    await deleteExecutions(tx, some);
    const purges = (await deleteMapRunsOf(tx, some)).map((key) => ({ key, dueMs: clock.nowMs(), payload: null }));
    await jobs.enqueue(tx, PURGE, purges);
    if (pacer.isDue) return false;
  }
  return true;
}

export function purge(context: Context, job: Job<null>): Promise<void> {
  const listId = job.key ?? "";
  return context.db.transact(async (tx) => {
    tx.useReserve();
    let ids = await stopSome(context, tx, listId, "The state machine was deleted.");
    if (ids.length === 0) ids = await someIds(tx, listId, STATUSES, DELETES_PER_SLICE);
    await removeSome(context, tx, ids);
    if (ids.length > 0 || (await deleteSomeInputs(tx, listId))) {
      return job.reschedule(tx, context.clock.nowMs());
    }
    await deleteRevisions(tx, listId);
    await job.finish(tx);
  });
}

/** The job renews itself for as long as there are machines, so that closing an execution need not touch it. */
export function expire(context: Context, job: Job<null>): Promise<void> {
  return context.db.transact(async (tx) => {
    const nowMs = context.clock.nowMs();
    const ids = await expiredIds(tx, nowMs, DELETES_PER_SLICE);
    const isDone = (await removeSome(context, tx, ids)) && ids.length < DELETES_PER_SLICE;
    if (!(await hasMachines(tx))) return job.finish(tx);
    const nextMs = (await firstExpiryMs(tx)) ?? nowMs + RETENTION_MS;
    await job.reschedule(tx, isDone ? Math.max(nextMs, nowMs + MINUTE_MS) : nowMs);
  });
}
