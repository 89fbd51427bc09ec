// Starting and ending the tasks of a Standard execution, and telling it about them.
import type { Tx } from "../../../core/database/types.ts";
import type { Context } from "../context.ts";
import { executionCaller } from "../executions/tracing.ts";
import { callInTransaction, isTransactional } from "../integrations/calls.ts";
import { type Closed, childResult } from "../integrations/children.ts";
import type { Changes } from "../interpreter/changes.ts";
import type { Result, TaskRequest } from "../interpreter/frame.ts";
import { CALL, MAP_RUN, STOP_CHILD, TURN } from "../job-kinds.ts";
import { RUNTIME_ERROR } from "../language/errors.ts";
import { member } from "../language/json.ts";
import { type Pattern, patternOf } from "../language/resources.ts";
import { openMapRun } from "../map-runs/lifecycle.ts";
import { activityArn, splitArn } from "../requests/arns.ts";
import { findActivity } from "../store/activities.ts";
import { findStandardExecution, lockExecution } from "../store/executions.ts";
import { mapRunId } from "../store/map-runs.ts";
import { deleteTask, insertTask, lockWaitersOf, type StoredNews, type StoredTask, updateTask } from "../store/tasks.ts";
import { TurnConflict } from "./conflict.ts";
import type { Turn } from "./turn.ts";

type Update = Omit<StoredNews, "sequence">;

export function activityTopic(arn: string): string {
  return `activity ${arn}`;
}

/** Adds to the news of a locked task, and wakes its execution. */
export async function tell({ jobs, clock }: Context, tx: Tx, task: StoredTask, update: Update): Promise<void> {
  await updateTask(tx, { ...task, news: { ...task.news, ...update, sequence: (task.news?.sequence ?? 0) + 1 } });
  await jobs.enqueue(tx, TURN, [{ key: task.executionId, dueMs: clock.nowMs(), payload: null }], { keepEarlier: true });
}

/** What the reply to a task's call means: its result, or only that the waiting has begun. */
export function newsOfReply(pattern: Pattern, reply: Result): Update {
  return pattern === "response" || "failure" in reply ? { result: reply } : { submitted: reply.output };
}

/** Gives the end of an execution to the `.sync` tasks that wait for it. */
export async function notifyWaiters(context: Context, tx: Tx, closed: Closed): Promise<void> {
  for (const task of await lockWaitersOf(tx, closed.arn)) {
    const result = childResult(closed, task.news?.parsesChild ?? false);
    await tell(context, tx, { ...task, childArn: undefined }, { result });
  }
}

/** Resolves to whether any of the new tasks has news already. */
export async function applyTaskChanges(context: Context, tx: Tx, turn: Turn): Promise<boolean> {
  const { startedTasks, endedTasks } = turn.run.changes;
  const newTokens = new Set(startedTasks.map(({ token }) => token));
  const endedOld = endedTasks.filter(({ token }) => !newTokens.has(token) && token !== turn.tokenWithoutRow);
  const endedNew = endedTasks.filter(({ token }) => newTokens.has(token) && !turn.replies?.has(token));
  // Ends come first, since a new task may be the very answer to one that has just timed out.
  await endTasks(context, tx, endedOld);
  let hasNews = false;
  for (const request of startedTasks) {
    // The run has acted on its reply already.
    if (turn.replies?.has(request.token)) continue;
    if (await turn.headStart?.tryDispatch(tx)) continue;
    const task = await start(context, tx, turn, request);
    await insertTask(tx, task, turn.run.nowMs);
    hasNews ||= (task.news?.sequence ?? 0) > 0;
  }
  await endTasks(context, tx, endedNew);
  return hasNews;
}

async function endTasks(context: Context, tx: Tx, ended: Changes["endedTasks"]): Promise<void> {
  for (const { token, ending, seen } of ended) {
    const task = await deleteTask(tx, token);
    // An answer or a heartbeat that was acknowledged must not be lost to a timeout that did not see it.
    if (ending === "timedOut" && (task?.news?.sequence ?? 0) > seen) throw new TurnConflict();
    if (task?.childArn && ending !== "finished") await stopChild(context, tx, task.childArn);
  }
}

async function stopChild({ jobs, clock }: Context, tx: Tx, arn: string): Promise<void> {
  const dueMs = clock.nowMs();
  if (splitArn(arn).type === "mapRun") await jobs.enqueue(tx, MAP_RUN, [{ key: mapRunId(arn), dueMs, payload: null }]);
  else await jobs.enqueue(tx, STOP_CHILD, [{ dueMs, payload: { arn } }]);
}

async function start(context: Context, tx: Tx, turn: Turn, request: TaskRequest): Promise<StoredTask> {
  const { token } = request;
  const { region } = turn.revision;
  const task: StoredTask = { token, executionId: turn.execution.id, stage: "waiting", takesCallback: false };
  if ("mapRunArn" in request) {
    await openMapRun(context, tx, turn, request);
    return { ...task, childArn: request.mapRunArn };
  }

  const { resource } = request;
  const pattern = patternOf(resource);
  task.takesCallback = resource.kind === "activity" || pattern === "waitForTaskToken";
  const queued: StoredTask = { ...task, stage: "queued", request };
  if (resource.kind === "activity") {
    const { name } = splitArn(resource.arn);
    if (resource.arn !== activityArn(region, name) || !(await findActivity(tx, region, name))) {
      const failure = { error: RUNTIME_ERROR, cause: `The activity ${resource.arn} does not exist.` };
      return { ...task, news: { sequence: 1, result: { failure } } };
    }
    context.signals.afterCommit(tx, activityTopic(resource.arn));
    return { ...queued, activityArn: resource.arn };
  }
  if (!isTransactional(context, request)) {
    const service = "service" in resource ? resource.service : "lambda";
    // A fork's many calls wait in line, where their memory is bounded.
    if (turn.run.changes.startedTasks.length === 1) await context.jobs.runNow(tx, CALL, token, { service });
    else await context.jobs.enqueue(tx, CALL, [{ key: token, dueMs: turn.run.nowMs, payload: { service } }]);
    return { ...queued, news: { sequence: 0, sentMs: null } };
  }

  const reply = await callInTransaction(context, tx, request, executionCaller(turn.revision, turn.execution.trace));
  const news = { sequence: 1, ...newsOfReply(pattern, reply) };
  return pattern.startsWith("sync") ? awaitChild(tx, { ...task, news }, pattern) : { ...task, news };
}

async function awaitChild(tx: Tx, task: StoredTask & { news: StoredNews }, pattern: Pattern): Promise<StoredTask> {
  const childArn = member(task.news.submitted, "ExecutionArn");
  if (typeof childArn !== "string") return task;
  const parsesChild = pattern === "sync:2";
  // A start that repeats a name joins the execution that runs already, which may be ending at this moment.
  const found = await findStandardExecution(tx, childArn);
  const child = found && (await lockExecution(tx, found.id));
  if (child?.outcome) return { ...task, news: { ...task.news, result: childResult(child, parsesChild) } };
  return { ...task, childArn, news: { ...task.news, parsesChild } };
}
