// A Standard execution lives in the database, and moves in turns: read its state, run the interpreter outside any
// transaction, and commit all that changed at once. Only one turn can commit on top of a given state, so each
// transition happens exactly once, however many nodes try and wherever one of them dies.

import type { Reader, Tx } from "../../../core/database/types.ts";
import type { Job } from "../../../core/jobs/job.ts";
import { sumOf } from "../../../core/values/lists.ts";
import type { Context } from "../context.ts";
import { newExecutionId } from "../executions/ids.ts";
import { factsOf, hostFor, type Launch } from "../executions/launch.ts";
import { PARSED_BYTES_PER_CHARACTER } from "../executions/memory.ts";
import type { Result } from "../interpreter/frame.ts";
import { reopen, restart } from "../interpreter/redrive.ts";
import { WorkflowRun } from "../interpreter/run.ts";
import { TURN } from "../job-kinds.ts";
import type { Failure } from "../language/errors.ts";
import type { Json } from "../language/json.ts";
import { loadRevision, type Revision } from "../machines/revisions.ts";
import { gatherAgain } from "../map-runs/results.ts";
import { type Execution, toExecution } from "../store/execution-rows.ts";
import { getExecutionRow } from "../store/executions.ts";
import { parseFrames, readFrames, readResults, type StoredFrames } from "../store/frames.ts";
import { readNews } from "../store/tasks.ts";
import { commitTurn } from "./commit.ts";
import { TurnConflict } from "./conflict.ts";
import { type HeadStart, type ReadyCall, withHeadStart } from "./head-start.ts";
import { makeInnerCalls } from "./inner-calls.ts";

/** States without effects share a commit, up to this many. */
export const STEPS_PER_TURN = 200;

const MAX_REMEMBERED_REDRIVES = 10;
const NO_FRAMES: StoredFrames = new Map();

export interface Turn {
  revision: Revision;
  /** As the turn found it. */
  execution: Execution;
  frames: StoredFrames;
  run: WorkflowRun;
  /** For a first turn: whether the caller gave the name, which may then be taken. */
  hasChosenName?: boolean;
  /** Of the calls that `makeInnerCalls` has made, by token. */
  replies?: Map<string, Result>;
  headStart?: HeadStart | undefined;
  /** Of the task that an earlier turn's head start has dispatched. */
  tokenWithoutRow?: string;
}

function newRun(context: Context, revision: Revision, execution: Execution, reader: Reader): WorkflowRun {
  const { startMs, redriveCount, redrives } = execution;
  const host = hostFor(context, revision, execution);
  host.storedResults = (frameId) => readResults(reader, execution.id, frameId);
  const facts = factsOf(revision, execution, startMs, redriveCount, redrives?.[0]?.timeMs);
  return new WorkflowRun(revision.workflow, facts, host);
}

/** The first turn of an execution that is not stored yet. */
export function firstTurn(
  context: Context,
  revision: Revision,
  launch: Launch,
  input: Json,
  { id = newExecutionId(), listId = revision.machineId, itemCount = 0 } = {},
): Turn {
  const startMs = context.clock.nowMs();
  const execution: Execution = {
    id,
    listId,
    itemCount,
    machineId: revision.machineId,
    revisionId: revision.id,
    status: "RUNNING",
    startMs,
    sortMs: startMs,
    turn: 0,
    eventCount: 0,
    redriveCount: 0,
    ...launch,
    outcome: undefined,
    root: undefined,
  };
  const run = newRun(context, revision, execution, context.db);
  run.begin(input, launch.child?.startAt);
  return { revision, execution, frames: NO_FRAMES, run };
}

async function resume(context: Context, execution: Execution, tx?: Tx, job?: Job<unknown>): Promise<Turn | undefined> {
  const reader = tx ?? context.db;
  const revision = await loadRevision(context, execution.revisionId, tx);
  const { root } = execution;
  if (!revision || !root) return undefined;
  const frames = root.fork ? await readFrames(reader, execution.id) : NO_FRAMES;
  job?.hold(PARSED_BYTES_PER_CHARACTER * sumOf([execution.input, ...frames.values()], ({ length }) => length));
  const run = newRun(context, revision, execution, reader);
  run.restore([root, ...parseFrames(frames)], execution.eventCount);
  return { revision, execution, frames, run };
}

async function readExecution({ db, thread }: Context, id: string): Promise<Execution | undefined> {
  const row = await getExecutionRow(db, id);
  while (thread.isUsedUp()) await thread.renewed;
  return row && toExecution(row);
}

/** Advances and commits. `schedule` takes the time of the next turn, or undefined if none is due. */
async function play(context: Context, turn: Turn, schedule: (tx: Tx, dueMs?: number) => Promise<void>): Promise<void> {
  while (context.thread.isUsedUp()) await context.thread.renewed;
  await turn.run.advance(STEPS_PER_TURN);
  await withHeadStart(context, turn, () =>
    context.transactTurn(async (tx) => {
      await makeInnerCalls(context, tx, turn);
      await schedule(tx, await commitTurn(context, tx, turn));
    }),
  );
}

export async function takeTurn(context: Context, job: Job<null>): Promise<void> {
  const { db } = context;
  const execution = await readExecution(context, job.key ?? "");
  const turn = execution?.status === "RUNNING" ? await resume(context, execution, undefined, job) : undefined;
  if (!turn) return;
  const { run } = turn;
  try {
    if ([...run.frames.values()].some(({ task }) => task)) {
      for (const [token, news] of await readNews(db, turn.execution.id)) {
        if (news.outputsOf) news.result = await gatherAgain(context, turn.revision, news.outputsOf);
        run.report(token, news);
      }
    }
    await play(context, turn, (tx, dueMs) => (dueMs === undefined ? job.finish(tx) : job.reschedule(tx, dueMs)));
  } catch (error) {
    if (!(error instanceof TurnConflict)) throw error;
    await db.transact((tx) => job.reschedule(tx, context.clock.nowMs()));
  }
}

/**
 * Takes the turn for a call's result in the call's own job, which saves storing the result and claiming another job.
 * Resolves to false, with nothing done, unless the whole execution waits for just that call. `ready` has the
 * execution as the caller has last seen it. If that is out of date, the turn's commit finds out.
 */
export async function takeTurnAfterCall(
  context: Context,
  call: Job<unknown>,
  id: string,
  result: Result,
  ready?: ReadyCall,
): Promise<boolean> {
  const { jobs } = context;
  const execution = ready?.execution ?? (await readExecution(context, id));
  const task = execution?.root?.task;
  const turn = execution && task && task.token === call.key ? await resume(context, execution) : undefined;
  if (!turn || !task) return false;
  if (ready?.hasOnlyJob) turn.tokenWithoutRow = task.token;
  turn.run.report(task.token, { sequence: task.seen + 1, result });
  await play(context, turn, async (tx, dueMs) => {
    if (dueMs !== undefined) await jobs.enqueue(tx, TURN, [{ key: id, dueMs, payload: null }], { keepEarlier: true });
    else if (!ready?.hasOnlyJob) await jobs.cancel(tx, TURN, [id]);
    await call.finish(tx);
  });
  return true;
}

/** Aborts a running execution, whose row the caller has locked. Resolves to the time, unless its machine is gone. */
export async function abort(
  context: Context,
  tx: Tx,
  execution: Execution,
  failure: Failure = {},
): Promise<number | undefined> {
  const turn = await resume(context, execution, tx);
  if (!turn) return undefined;
  turn.run.close({ status: "ABORTED", ...failure });
  await commitTurn(context, tx, turn);
  return turn.run.nowMs;
}

/** Reopens an execution that did not succeed, whose row the caller has locked. The caller wakes it. */
export async function redrive(
  context: Context,
  tx: Tx,
  stopped: Execution,
  timeMs: number,
  clientToken?: string,
): Promise<void> {
  const redrives = [{ timeMs, clientToken }, ...(stopped.redrives ?? [])].slice(0, MAX_REMEMBERED_REDRIVES);
  const execution = { ...stopped, sortMs: timeMs, redriveCount: stopped.redriveCount + 1, redrives };
  const turn = await resume(context, execution, tx);
  if (!turn) return;
  if (execution.type === "STANDARD") reopen(turn.run);
  else restart(turn.run, execution.child?.startAt);
  await commitTurn(context, tx, turn);
}
