// A Map Run is moved on by one job. It reads the items once, keeps as many children running as the limit allows, and
// at the end gives the parent's task its result. The counts in the run's row change in the same transactions as the
// children do, so no step has to look at all the children.

import type { Tx } from "../../../core/database/types.ts";
import type { Job } from "../../../core/jobs/job.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { sumOf } from "../../../core/values/lists.ts";
import type { Context } from "../context.ts";
import { newName } from "../executions/ids.ts";
import { executionArn } from "../executions/launch.ts";
import { traceStart } from "../executions/tracing.ts";
import { describeError } from "../interpreter/failures.ts";
import type { MapRunLimits } from "../interpreter/frame.ts";
import { TURN } from "../job-kinds.ts";
import { type Failure, StateError } from "../language/errors.ts";
import { parseJson } from "../language/json.ts";
import { loadRevision } from "../machines/revisions.ts";
import { splitArn } from "../requests/arns.ts";
import { stopSome } from "../standard/cleanup.ts";
import { insertNew } from "../standard/commit.ts";
import { tell } from "../standard/tasks.ts";
import { firstTurn, redrive, STEPS_PER_TURN, type Turn } from "../standard/turn.ts";
import { childId, someIds } from "../store/execution-lists.ts";
import { lockExecution } from "../store/executions.ts";
import { countFirstInputs, deleteFirstInputs, getMapRun, inputsFrom, recount, total } from "../store/map-runs.ts";
import { getTask, lockTask } from "../store/tasks.ts";
import { markSome, UNSUCCESSFUL } from "./lifecycle.ts";
import { change, type Pass } from "./pass.ts";
import { prepareInputs } from "./prepare.ts";
import { collectResults, type Ending } from "./results.ts";

const MAX_CONCURRENCY = 10_000;
const STARTS_PER_SLICE = 100;

export const THRESHOLD_EXCEEDED: Failure = {
  error: "States.ExceedToleratedFailureThreshold",
  cause: "The specified tolerated failure threshold was exceeded",
};

/** A limit of zero is one that was not set, unless both are zero. */
export function exceedsTolerance(limits: Omit<MapRunLimits, "maxConcurrency">, failed: number, all: number): boolean {
  const { toleratedFailureCount: count = 0, toleratedFailurePercentage: percentage = 0 } = limits;
  if (count === 0 && percentage === 0) return failed > 0;
  return (count > 0 && failed > count) || (percentage > 0 && 100 * failed > percentage * all);
}

export async function advanceMapRun(context: Context, job: Job<null>): Promise<void> {
  const mapRun = await getMapRun(context.db, job.key ?? "");
  const revision = mapRun?.status === "RUNNING" ? await loadRevision(context, mapRun.revisionId) : undefined;
  const state = mapRun && revision?.workflow.states.get(mapRun.state);
  if (!mapRun || !revision || state?.type !== "Map" || !state.distribution) return;
  const pass = { context, job, mapRun, revision, state, distribution: state.distribution };
  try {
    await takePass(pass);
  } catch (error) {
    if (!(error instanceof StateError)) throw error;
    await finish(pass, { failure: mapRun.failure ?? describeError(state.name, undefined, error) });
  }
}

async function takePass(pass: Pass): Promise<void> {
  const { context, mapRun } = pass;
  const { RUNNING = 0, PENDING = 0, PENDING_REDRIVE = 0 } = mapRun.children;
  const isAbandoned = !(await getTask(context.db, mapRun.token));
  if (isAbandoned || mapRun.failure) {
    if (RUNNING > 0) return stopChildren(pass);
    return finish(pass, isAbandoned ? undefined : await collectResults(pass));
  }
  if (!mapRun.prepared) return prepareInputs(pass);
  if (mapRun.isMarking) return change(pass, markSome);

  const failed = sumOf(UNSUCCESSFUL, (status) => mapRun.items[status] ?? 0);
  if (exceedsTolerance(mapRun.limits, failed, total(mapRun.items))) {
    return change(pass, (_, current) => {
      current.failure = THRESHOLD_EXCEEDED;
    });
  }
  if (RUNNING + PENDING + PENDING_REDRIVE === 0) return finish(pass, await collectResults(pass));
  const concurrency = Math.min(mapRun.limits.maxConcurrency || MAX_CONCURRENCY, MAX_CONCURRENCY);
  const room = Math.min(concurrency - RUNNING, STARTS_PER_SLICE);
  if (room > 0 && PENDING_REDRIVE > 0) return redriveChildren(pass, room);
  if (room > 0 && PENDING > 0) return startChildren(pass, room);
}

function stopChildren({ context, job, mapRun }: Pass): Promise<void> {
  return context.db.transact(async (tx) => {
    if ((await getMapRun(tx, mapRun.id))?.token === mapRun.token) await stopSome(context, tx, mapRun.id);
    await job.reschedule(tx, context.clock.nowMs());
  });
}

/** Each child takes its first turn here, so one without tasks or waits is stored once, already finished. */
async function startChildren(pass: Pass, room: number): Promise<void> {
  const { context, mapRun, revision, state, distribution } = pass;
  const label = splitArn(mapRun.arn).label ?? "";
  const child = { mapRunArn: mapRun.arn, label, startAt: state.startAt };
  const type = distribution.executionType;
  const inputs = await inputsFrom(context.db, mapRun.id, 0, await countFirstInputs(context.db, mapRun.id, room));
  const pacer = new Pacer();
  const turns: Turn[] = [];
  const starts: ((tx: Tx) => void)[] = [];
  for (const { position, item_count, input } of inputs) {
    const name = newName();
    const arn = executionArn(revision, type, name, label);
    const launch = { type, name, arn, input, child, mocks: structuredClone(mapRun.mocks), trace: mapRun.trace };
    starts.push(traceStart(context, revision, launch));
    const place = { id: childId(mapRun.id, position), listId: mapRun.id, itemCount: item_count };
    const turn = firstTurn(context, revision, launch, parseJson(input), place);
    if (!revision.workflow.usesJsonata) await turn.run.advance(STEPS_PER_TURN);
    turns.push(turn);
    if (pacer.isDue) break;
  }
  await change(pass, async (tx, current) => {
    // Fenced first: had another node started these children meanwhile, their IDs would collide.
    await pass.job.check(tx);
    await deleteFirstInputs(tx, mapRun.id, turns.length);
    for (const started of starts) started(tx);
    await insertNew(context, tx, turns);
    for (const { execution, run } of turns)
      recount(current, execution.itemCount, "PENDING", run.outcome?.status ?? "RUNNING");
  });
}

function redriveChildren(pass: Pass, room: number): Promise<void> {
  const { context, mapRun } = pass;
  return change(pass, async (tx, current) => {
    const [nowMs, pacer] = [context.clock.nowMs(), new Pacer()];
    for (const id of await someIds(tx, mapRun.id, ["PENDING_REDRIVE"], room)) {
      const child = await lockExecution(tx, id);
      if (!child) continue;
      await redrive(context, tx, child, nowMs);
      await context.jobs.enqueue(tx, TURN, [{ key: id, dueMs: nowMs, payload: null }]);
      recount(current, child.itemCount, "PENDING_REDRIVE", "RUNNING");
      if (pacer.isDue) return;
    }
  });
}

/** Without a result, the run was given up by its parent. */
function finish(pass: Pass, result: Ending | undefined): Promise<void> {
  const { context } = pass;
  return change(pass, async (tx, current) => {
    current.status = !result ? "ABORTED" : "failure" in result ? "FAILED" : "SUCCEEDED";
    current.stopMs = context.clock.nowMs();
    current.resultsWritten = result?.written ?? false;
    const task = await lockTask(tx, current.token);
    if (!task || !result) return;
    await tell(context, tx, { ...task, childArn: undefined }, result.isLarge ? { outputsOf: current.id } : { result });
  });
}
