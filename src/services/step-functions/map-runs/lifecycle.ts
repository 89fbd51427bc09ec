// The changes to a Map Run that are part of its parent's and its children's transitions.
import type { Tx } from "../../../core/database/types.ts";
import type { Context } from "../context.ts";
import type { MapRunRequest } from "../interpreter/frame.ts";
import { TOO_MANY_TO_REDRIVE } from "../interpreter/redrive.ts";
import { MAP_RUN } from "../job-kinds.ts";
import type { Turn } from "../standard/turn.ts";
import { markSomeForRedrive } from "../store/execution-lists.ts";
import type { Execution } from "../store/execution-rows.ts";
import { insertMapRun, lockMapRun, type MapRun, mapRunId, recount, updateMapRun } from "../store/map-runs.ts";

export const UNSUCCESSFUL = ["FAILED", "TIMED_OUT", "ABORTED"] as const;

export function wakeMapRun({ jobs, clock }: Context, tx: Tx, id: string): Promise<void> {
  return jobs.enqueue(tx, MAP_RUN, [{ key: id, dueMs: clock.nowMs(), payload: null }], { keepEarlier: true });
}

/** Starts a Map Run, or redrives one. */
export async function openMapRun(context: Context, tx: Tx, turn: Turn, request: MapRunRequest): Promise<void> {
  const { token, mapRunArn: arn, start } = request;
  const [id, nowMs] = [mapRunId(arn), turn.run.nowMs];
  const opened = { token, status: "RUNNING", resultsWritten: false } as const;
  if (start) {
    const { source, limits } = start;
    const { id: executionId, arn: executionArn, revisionId, mocks, trace } = turn.execution;
    const parent = { executionId, executionArn, revisionId, mocks, trace, state: source.state };
    const progress = { prepared: false, children: {}, items: {}, redriveCount: 0 };
    await insertMapRun(tx, { id, arn, startMs: nowMs, limits, ...opened, ...parent, ...progress }, source);
  } else {
    const mapRun = await lockMapRun(tx, id);
    if (!mapRun) throw new Error(`The Map Run ${id} is missing`);
    await markSome(tx, mapRun);
    const redriven = { redriveCount: mapRun.redriveCount + 1, redriveMs: nowMs, stopMs: undefined, failure: undefined };
    await updateMapRun(tx, { ...mapRun, ...opened, ...redriven });
  }
  await wakeMapRun(context, tx, id);
}

/** Marks the next slice of a locked run's unsuccessful children for redrive. */
export async function markSome(tx: Tx, mapRun: MapRun): Promise<void> {
  for (const status of UNSUCCESSFUL) {
    const itemCounts = await markSomeForRedrive(tx, mapRun.id, status, TOO_MANY_TO_REDRIVE);
    for (const itemCount of itemCounts) recount(mapRun, itemCount, status, "PENDING_REDRIVE");
    mapRun.isMarking = itemCounts.length > 0;
    if (mapRun.isMarking) return;
  }
}

export async function countClosedChild(context: Context, tx: Tx, child: Execution): Promise<void> {
  const { listId, itemCount, status, eventCount } = child;
  const mapRun = await lockMapRun(tx, listId);
  if (!mapRun) return;
  recount(mapRun, itemCount, "RUNNING", status);
  if (status !== "SUCCEEDED" && eventCount >= TOO_MANY_TO_REDRIVE) {
    const { children = 0, items = 0 } = mapRun.notRedrivable ?? {};
    mapRun.notRedrivable = { children: children + 1, items: items + itemCount };
  }
  await updateMapRun(tx, mapRun);
  await wakeMapRun(context, tx, listId);
}
