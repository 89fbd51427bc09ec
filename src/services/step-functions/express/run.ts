// An Express execution lives in memory from its start to its end. Only its logs and its tasks' effects are stored.
import type { Job } from "../../../core/jobs/job.ts";
import type { Context } from "../context.ts";
import { factsOf, hostFor, type Launch } from "../executions/launch.ts";
import { logEntries, logStreamOf } from "../executions/logging.ts";
import { meterChanges } from "../executions/metering.ts";
import { executionCaller, traceChanges } from "../executions/tracing.ts";
import type { ExecutionOutcome } from "../interpreter/frame.ts";
import { type Changes, WorkflowRun } from "../interpreter/run.ts";
import { type Json, parseJson } from "../language/json.ts";
import { loadRevision, type Revision } from "../machines/revisions.ts";
import { notifyWaiters } from "../standard/tasks.ts";
import { drive, type Runner } from "./drive.ts";

export async function runExpress(
  context: Context,
  revision: Revision,
  launch: Launch,
  input: Json,
  runner: Runner,
): Promise<{ run: WorkflowRun; outcome: ExecutionOutcome }> {
  const facts = factsOf(revision, launch, context.clock.nowMs());
  const run = new WorkflowRun(revision.workflow, facts, hostFor(context, revision, launch));
  run.begin(input);
  const onChanges = (changes: Changes): Promise<void> | undefined => {
    meterChanges(context, revision, run, changes);
    traceChanges(context, revision, launch, run, changes, !runner.stopping);
    const { logs } = revision;
    return (
      logs && context.logGate.write(logs, logStreamOf(revision, facts), logEntries(revision, facts, changes.events))
    );
  };
  return { run, outcome: await drive(context, run, executionCaller(revision, launch.trace), runner, onChanges) };
}

/** The job is all that is stored. If its node stops before the end, the execution runs again from its start. */
export async function runQueued(context: Context, job: Job<{ revisionId: string; launch: Launch }>): Promise<void> {
  const { revisionId, launch } = job.payload;
  const revision = await loadRevision(context, revisionId);
  const end = (outcome: ExecutionOutcome, startMs: number, sortMs: number): Promise<void> =>
    context.db.transact(async (tx) => {
      await notifyWaiters(context, tx, { ...launch, outcome, startMs, sortMs });
      await job.finish(tx);
    });
  if (!revision)
    return end({ status: "ABORTED", cause: "The state machine was deleted." }, job.dueMs, context.clock.nowMs());
  const runOnce = (): ReturnType<typeof runExpress> => {
    const mocks = launch.mocks && structuredClone(launch.mocks);
    return runExpress(context, revision, { ...launch, mocks }, parseJson(launch.input), job);
  };
  const { run, outcome } = await runOnce();
  if (context.chaos.strikes("express-repeat", revision.machineArn)) await runOnce();
  if (revision.logs) await context.logGate.flush(revision.logs);
  await end(outcome, run.execution.startMs, run.nowMs);
}
