// A call that cannot be part of a transaction, such as a function's, is made at most once for each attempt.
//
// It is made ready first, then "dispatched" is committed, and only then is it sent. This job runs again only when its
// node has died. If it then finds the task still queued, nothing has happened and it goes ahead. If it finds the task
// dispatched, nobody can know what happened: the attempt fails, and the state's own Retry and Catch decide.
// With a head start (`head-start.ts`), the turn has done the first two steps.
import { setTimeout as sleep } from "node:timers/promises";
import { whenMicrotasksEnd } from "../../../core/database/transaction.ts";
import type { Tx } from "../../../core/database/types.ts";
import { LeaseLostError } from "../../../core/errors.ts";
import type { Job } from "../../../core/jobs/job.ts";
import type { Context } from "../context.ts";
import { bytesOfValues } from "../executions/memory.ts";
import { executionCaller } from "../executions/tracing.ts";
import { performCall } from "../integrations/calls.ts";
import type { CallRequest, Result } from "../interpreter/frame.ts";
import type { CallPayload } from "../job-kinds.ts";
import type { Failure } from "../language/errors.ts";
import { loadRevision, type Revision } from "../machines/revisions.ts";
import { getSummary } from "../store/execution-lists.ts";
import type { Summary } from "../store/execution-rows.ts";
import { lockExecution } from "../store/executions.ts";
import { getTask, insertTask, lockTask, type StoredTask, updateTask } from "../store/tasks.ts";
import type { ReadyCall } from "./head-start.ts";
import { newsOfReply, tell } from "./tasks.ts";
import { takeTurnAfterCall } from "./turn.ts";

const STORE_ATTEMPTS = 60;
const STORE_RETRY_MS = 1000;

const UNKNOWN: Failure = {
  error: "Lambda.Unknown",
  cause: "The server stopped while the call was under way, so its outcome is unknown.",
};

interface OutsideCall {
  request: CallRequest;
  revision: Revision;
  execution: Summary;
  takesCallback?: boolean | undefined;
}

export async function makeOutsideCall(context: Context, job: Job<CallPayload>): Promise<void> {
  const { db, headStarts } = context;
  const token = job.key ?? "";
  const ready = headStarts.get(token)?.take();
  if (ready) {
    job.hold(ready.bytes);
    // The callers of this commit are answered first. Their next requests then come in while the function runs.
    await new Promise<void>(whenMicrotasksEnd);
    return makeCall(context, job, ready, ready);
  }

  const { stage, request, takesCallback, executionId = "" } = (await getTask(db, token)) ?? {};
  if (stage === "dispatched" || job.payload.dispatchedBy) {
    const failure = job.payload.service === "lambda" ? UNKNOWN : { ...UNKNOWN, error: "States.TaskFailed" };
    return storeReply(context, job, { failure });
  }
  const execution = await getSummary(db, executionId);
  const revision = execution && (await loadRevision(context, execution.revisionId));
  if (!request || !revision) return;
  job.hold(bytesOfValues([request.parameters, request.text]));
  return makeCall(context, job, { request, revision, execution, takesCallback });
}

async function makeCall(context: Context, job: Job<CallPayload>, call: OutsideCall, ready?: ReadyCall): Promise<void> {
  const { request, revision, execution, takesCallback } = call;
  let isDispatched = job.payload.dispatchedBy !== undefined;
  const mayProceed = async (): Promise<boolean> => (isDispatched ||= await markDispatched(context, job));
  const caller = executionCaller(revision, execution.trace);
  const reply = await performCall(context, request, caller, { work: job.work, mayProceed, slot: ready?.slot });
  if (!reply) return;
  // A server that is stopping may refuse a call that the next one will make.
  if (!isDispatched) context.stopping.throwIfAborted();
  // On PostgreSQL a whole turn takes many round trips, during which a crash would lose the reply. So it is stored first.
  if (!takesCallback && context.db.dialect === "sqlite") {
    const turning = takeTurnAfterCall(context, job, execution.id, reply, ready);
    // Whatever keeps that turn from committing, the reply is then stored for the execution's own job.
    if (await turning.catch(() => false)) return;
  }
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

/** Resolves to false if the task has ended meanwhile. */
function markDispatched({ db, clock, stopping }: Context, job: Job<unknown>): Promise<boolean> {
  return db.transact(async (tx) => {
    stopping.throwIfAborted();
    const task = await lockTask(tx, job.key ?? "");
    await job.check(tx);
    if (task?.stage !== "queued") return false;
    await updateTask(tx, { ...task, stage: "dispatched", news: { sequence: 0, ...task.news, sentMs: clock.nowMs() } });
    return true;
  });
}

function storeReply(context: Context, job: Job<CallPayload>, reply: Result): Promise<void> {
  return context.db.transact(async (tx) => {
    tx.useReserve();
    const [token, { dispatchedBy }] = [job.key ?? "", job.payload];
    const task = dispatchedBy ? await addTaskRow(context, tx, dispatchedBy, token) : await lockTask(tx, token);
    if (task && task.stage !== "waiting") {
      const news = newsOfReply(task.takesCallback ? "waitForTaskToken" : "response", reply);
      const result = task.news?.early ?? news.result;
      await tell(context, tx, { ...task, stage: "waiting" }, { ...news, result, early: undefined });
    }
    await job.finish(tx);
  });
}

/** For a task that was dispatched without one. Resolves to undefined if the execution no longer waits for it. */
async function addTaskRow(
  { clock }: Context,
  tx: Tx,
  executionId: string,
  token: string,
): Promise<StoredTask | undefined> {
  if ((await lockExecution(tx, executionId))?.root?.task?.token !== token) return undefined;
  const task: StoredTask = { token, executionId, stage: "dispatched", takesCallback: false };
  await insertTask(tx, task, clock.nowMs());
  return task;
}
