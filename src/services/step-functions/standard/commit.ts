import type { Tx } from "../../../core/database/types.ts";
import type { NewJob } from "../../../core/jobs/jobs.ts";
import type { LogDestination, LogEvent } from "../../logs/port.ts";
import type { Context } from "../context.ts";
import { logEntries, logStreamOf } from "../executions/logging.ts";
import { meterChanges } from "../executions/metering.ts";
import { traceChanges } from "../executions/tracing.ts";
import { announceStatus } from "../integrations/status-events.ts";
import { ROOT } from "../interpreter/frame.ts";
import { TURN } from "../job-kinds.ts";
import type { Revision } from "../machines/revisions.ts";
import { countClosedChild } from "../map-runs/lifecycle.ts";
import type { Execution } from "../store/execution-rows.ts";
import { insertExecutions, takenNames, updateExecution } from "../store/executions.ts";
import { writeFrames } from "../store/frames.ts";
import { appendHistory } from "../store/history.ts";
import { holdMachines } from "../store/machines.ts";
import { TurnConflict } from "./conflict.ts";
import { applyTaskChanges, notifyWaiters } from "./tasks.ts";
import type { Turn } from "./turn.ts";

/** The execution as the turn leaves it. Nothing is changed in place, since a transaction's body may run again. */
export function executionAfter({ execution, run }: Turn): Execution {
  const { outcome } = run;
  return {
    ...execution,
    status: outcome?.status ?? "RUNNING",
    sortMs: outcome ? run.nowMs : execution.sortMs,
    turn: execution.turn + 1,
    eventCount: execution.type === "STANDARD" ? run.eventCount : 0,
    outcome,
    root: run.frames.get(ROOT),
  };
}

/** Writes the turns' events to their histories and to their logs. */
async function writeEvents(tx: Tx, turns: Turn[]): Promise<void> {
  await appendHistory(tx, turns);
  const streams = new Map<string, { revision: Revision; destination: LogDestination; entries: LogEvent[] }>();
  for (const { revision, run } of turns) {
    const entries = logEntries(revision, run.execution, run.changes.events);
    if (entries.length === 0) continue;
    const destination = logStreamOf(revision, run.execution);
    const key = `${revision.id} ${destination.stream}`;
    const stream = streams.get(key);
    if (stream) stream.entries.push(...entries);
    else streams.set(key, { revision, destination, entries });
  }
  for (const { revision, destination, entries } of streams.values()) {
    await revision.logs?.store(destination, entries, { ...revision.caller, tx });
  }
}

function announceTurn(context: Context, tx: Tx, turn: Turn): Promise<void> | undefined {
  const { outcome, changes } = turn.run;
  if (!(outcome || changes.opening) || !context.statusEvents.mayBeWanted(turn.revision.region)) return undefined;
  return announceStatus(context, tx, executionAfter(turn), changes.opening !== undefined);
}

function publish(context: Context, { revision, execution, run }: Turn): void {
  meterChanges(context, revision, run, run.changes);
  traceChanges(context, revision, execution, run, run.changes);
}

/** Writes the frames and starts and ends the tasks. Resolves to when the next turn is due, if there is one. */
async function writeProgress(context: Context, tx: Tx, turn: Turn): Promise<number | undefined> {
  const { execution, run, frames } = turn;
  await writeFrames(tx, execution.id, run, frames);
  const hasNews = await applyTaskChanges(context, tx, turn);
  if (run.outcome) return undefined;
  const dueMs = hasNews ? run.nowMs : run.dueMs();
  return turn.headStart?.endsBefore(dueMs) ? undefined : dueMs;
}

/** Resolves to when the next turn is due, if there is one. */
export async function commitTurn(context: Context, tx: Tx, turn: Turn): Promise<number | undefined> {
  const execution = executionAfter(turn);
  if (!(await updateExecution(tx, execution))) throw new TurnConflict();
  await announceTurn(context, tx, turn);
  const dueMs = await writeProgress(context, tx, turn);
  if (execution.outcome && execution.child) await countClosedChild(context, tx, execution);
  else if (execution.outcome) await notifyWaiters(context, tx, execution);
  // Last, since it locks a log group that other executions write to.
  await writeEvents(tx, [turn]);
  tx.afterCommit(() => publish(context, turn));
  return dueMs;
}

/** Stores new executions together with their first turns. */
export async function insertNew(context: Context, tx: Tx, turns: Turn[]): Promise<void> {
  await insertExecutions(tx, turns.map(executionAfter));
  const jobs: NewJob<null>[] = [];
  for (const turn of turns) {
    const { outcome, changes } = turn.run;
    await announceTurn(context, tx, turn);
    if (outcome?.status === "SUCCEEDED" && changes.startedTasks.length === 0) continue;
    const dueMs = await writeProgress(context, tx, turn);
    if (dueMs !== undefined) jobs.push({ key: turn.execution.id, dueMs, payload: null });
  }
  await context.jobs.enqueue(tx, TURN, jobs);
  await writeEvents(tx, turns);
  tx.afterCommit(() => {
    for (const turn of turns) publish(context, turn);
  });
}

/** Stores those of the executions whose machine exists and whose name is free, and tells which they were. */
export async function insertTurns(context: Context, tx: Tx, turns: Turn[]): Promise<boolean[]> {
  const machineIds = await holdMachines(tx, [...new Set(turns.map(({ execution }) => execution.machineId))]);
  const accepted = new Set<Turn>();
  for (const machineId of machineIds) {
    const own = turns.filter(({ execution }) => execution.machineId === machineId);
    const chosenNames = own.filter(({ hasChosenName }) => hasChosenName).map(({ execution }) => execution.name);
    const taken = new Set(chosenNames.length > 0 ? await takenNames(tx, machineId, chosenNames) : []);
    for (const turn of own) {
      if (!taken.has(turn.execution.name)) accepted.add(turn);
      taken.add(turn.execution.name);
    }
  }
  await insertNew(context, tx, [...accepted]);
  return turns.map((turn) => accepted.has(turn));
}
