// A call that cannot be part of a transaction, such as a function's, is made at most once for each attempt.
//
// It is made ready first, then "dispatched" is committed, and only then is it sent. This job runs again only when its
// node has died. If it then finds the task still queued, nothing has happened and it goes ahead. If it finds the task
// dispatched, nobody can know what happened: the attempt fails, and the state's own Retry and Catch decide.
import { setTimeout as sleep } from "node:timers/promises";
import { LeaseLostError } from "../../../core/errors.ts";
import type { Job } from "../../../core/jobs/job.ts";
import type { Context } from "../context.ts";
import { bytesOfValues } from "../executions/memory.ts";
import { executionCaller } from "../executions/tracing.ts";
import { performCall } from "../integrations/calls.ts";
import type { Result } from "../interpreter/frame.ts";
import type { Failure } from "../language/errors.ts";
import { loadRevision } from "../machines/revisions.ts";
import { getSummary } from "../store/execution-lists.ts";
import { getTask, lockTask, updateTask } from "../store/tasks.ts";
import { newsOfReply, tell } from "./tasks.ts";
import { takeTurnAfterCall } from "./turn.ts";

const STORE_ATTEMPTS = 60;
const STORE_RETRY_MS = 1000;

const UNKNOWN: Failure = {
  error: "Lambda.Unknown",
  cause: "The server stopped while the call was under way, so its outcome is unknown.",
};

export async function makeOutsideCall(context: Context, job: Job<{ service: string }>): Promise<void> {
  const { db } = context;
  const token = job.key ?? "";
  const { stage, request, takesCallback, executionId = "" } = (await getTask(db, token)) ?? {};
  if (stage === "dispatched") {
    const failure = job.payload.service === "lambda" ? UNKNOWN : { ...UNKNOWN, error: "States.TaskFailed" };
    return storeReply(context, job, { failure });
  }
  const execution = await getSummary(db, executionId);
  const revision = execution && (await loadRevision(context, execution.revisionId));
  if (!request || !revision) return;
  job.hold(bytesOfValues([request.parameters, request.text]));

  let isDispatched = false;
  const mayProceed = async (): Promise<boolean> => {
    isDispatched = await db.transact(async (tx) => {
      context.stopping.throwIfAborted();
      const task = await lockTask(tx, token);
      await job.check(tx);
      if (task?.stage !== "queued") return false;
      const news = { sequence: 0, ...task.news, sentMs: context.clock.nowMs() };
      await updateTask(tx, { ...task, stage: "dispatched", news });
      return true;
    });
    return isDispatched;
  };
  const caller = executionCaller(revision, execution.trace);
  const reply = await performCall(context, request, caller, { work: job.work, mayProceed });
  if (!reply) return;
  // A server that is stopping may refuse a call that the next one will make.
  if (!isDispatched) context.stopping.throwIfAborted();
  // On PostgreSQL a whole turn takes many round trips, during which a crash would lose the reply. So it is stored first.
  const goesStraightOn = !takesCallback && db.dialect === "sqlite";
  // Whatever keeps that turn from committing, the reply is then stored for the execution's own job.
  if (goesStraightOn && (await takeTurnAfterCall(context, job, executionId, reply).catch(() => false))) return;
  // The reply exists only here, so it is worth waiting for a database that is briefly away.
  for (let attempt = 1; ; attempt++) {
    try {
      return await storeReply(context, job, reply);
    } catch (error) {
      if (attempt === STORE_ATTEMPTS || error instanceof LeaseLostError) throw error;
      await sleep(STORE_RETRY_MS, undefined, { signal: context.stopping });
    }
  }
}

function storeReply(context: Context, job: Job<unknown>, reply: Result): Promise<void> {
  return context.db.transact(async (tx) => {
    const task = await lockTask(tx, job.key ?? "");
    if (task && task.stage !== "waiting") {
      const news = newsOfReply(task.takesCallback ? "waitForTaskToken" : "response", reply);
      const result = task.news?.early ?? news.result;
      await tell(context, tx, { ...task, stage: "waiting" }, { ...news, result, early: undefined });
    }
    await job.finish(tx);
  });
}
