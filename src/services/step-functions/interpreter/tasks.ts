// Task states: scheduling an attempt, and acting on the news of it.

import { newToken } from "../executions/ids.ts";
import { type Failure, TIMEOUT_ERROR, tooLarge, withinLimits } from "../language/errors.ts";
import { fits, type Json, member, toJson, toText } from "../language/json.ts";
import type { TaskState } from "../language/model.ts";
import { patternOf, type Resource, type ServiceResource } from "../language/resources.ts";
import { leave } from "./exits.ts";
import { HEARTBEAT_ERROR, recover } from "./failures.ts";
import { type Result, retryCount, type Task } from "./frame.ts";
import { finishMapRun } from "./map-runs.ts";
import type { StateScope } from "./scopes.ts";

const EVENT_FAMILIES = { function: "LambdaFunction", activity: "Activity", optimized: "Task", sdk: "Task" };

function identify({ kind, service, action, pattern }: ServiceResource): { resourceType: string; resource: string } {
  return {
    resourceType: kind === "sdk" ? `aws-sdk:${service}` : service,
    resource: pattern === "response" ? action : `${action}.${pattern}`,
  };
}

function emit({ run, frame }: StateScope, resource: Resource, suffix: string, details?: () => object): void {
  const type = `${EVENT_FAMILIES[resource.kind]}${suffix}`;
  run.changes.taskSamples.push({ resource, stage: suffix });
  if ("service" in resource) run.emit(frame, type, () => ({ ...identify(resource), ...details?.() }));
  else run.emit(frame, type, details && (() => ({ ...details() })));
}

export async function startTask(scope: StateScope, state: TaskState, input: Json): Promise<void> {
  const { run, frame } = scope;
  const { resource } = state;
  const token = newToken();
  // The job of a `.sync` task can use the token too, to let the workflow go on before the job ends.
  if (patternOf(resource) !== "response") scope.taskToken = token;
  const parameters = state.parameters ? await state.parameters(input, scope) : input;
  if (parameters !== frame.input && !fits(parameters)) throw tooLarge(state.name);
  scope.inspect("afterParameters", parameters);
  const credentials = await state.credentials?.(input, scope);
  const roleArn = credentials === undefined ? undefined : toText(member(credentials, "RoleArn") ?? "");
  const timeoutSeconds = await state.timeoutSeconds?.(input, scope);
  const heartbeatSeconds = await state.heartbeatSeconds?.(input, scope);

  emit(scope, resource, "Scheduled", () => ({
    ...("service" in resource
      ? { region: run.execution.region, parameters: toJson(parameters) }
      : { resource: resource.arn, input: scope.textOf(parameters) }),
    timeoutInSeconds: timeoutSeconds,
    heartbeatInSeconds: heartbeatSeconds,
    taskCredentials: roleArn === undefined ? undefined : { roleArn },
  }));
  const mock = run.host.mock?.(state);
  if (mock || resource.kind !== "activity") emit(scope, resource, "Started");
  if (mock) return finish(scope, state, mock);

  // Heartbeats are expected only of whoever must answer with the token.
  const hasHeartbeat = resource.kind === "activity" || patternOf(resource) === "waitForTaskToken";
  frame.phase = "task";
  frame.task = {
    token,
    timeoutSeconds,
    heartbeatSeconds: hasHeartbeat ? heartbeatSeconds : undefined,
    startedMs: resource.kind === "activity" ? undefined : run.nowMs,
    seen: 0,
  };
  frame.wakeMs = expiry(frame.task)?.atMs;
  const [text, attempt] = [scope.keptText(parameters), retryCount(frame) + 1];
  const executionArn = resource.kind === "optimized" && resource.service === "events" ? run.execution.arn : undefined;
  run.changes.startedTasks.push({ token, resource, parameters, text, roleArn, attempt, executionArn });
}

/** When the task times out if nothing more is heard of it. */
function expiry(task: Task, heartbeatMs?: number): { atMs: number; alias?: string } | undefined {
  const { startedMs, timeoutSeconds = Number.POSITIVE_INFINITY, heartbeatSeconds = Number.POSITIVE_INFINITY } = task;
  if (startedMs === undefined) return undefined;
  const timeoutMs = startedMs + 1000 * timeoutSeconds;
  const silenceMs = Math.max(heartbeatMs ?? 0, startedMs) + 1000 * heartbeatSeconds;
  if (silenceMs < timeoutMs) return { atMs: silenceMs, alias: HEARTBEAT_ERROR };
  return Number.isFinite(timeoutMs) ? { atMs: timeoutMs } : undefined;
}

export async function continueTask(scope: StateScope): Promise<void> {
  const { run, frame, state } = scope;
  const { task } = frame;
  if (!task) return;
  const news = run.news.get(task.token);
  const { sentMs, startedMs, workerName, submitted, heartbeatMs, result } = news ?? {};
  task.seen = news?.sequence ?? task.seen;
  if (state.type !== "Task") {
    if (!result) return;
    run.endTask(frame, "finished");
    return finishMapRun(scope, result);
  }

  const { resource } = state;
  if (startedMs !== undefined && task.startedMs === undefined) {
    task.startedMs = startedMs;
    emit(scope, resource, "Started", () => ({ workerName }));
  }
  if (submitted !== undefined && !task.submitted) {
    task.submitted = true;
    emit(scope, resource, "Submitted", () => ({ output: toJson(submitted) }));
  }
  if (result) {
    run.changes.taskSamples.push({ resource, stage: "RunTime", runTimeMs: run.nowMs - (task.startedMs ?? run.nowMs) });
    run.endTask(frame, "finished");
    return finish(scope, state, result);
  }
  if (sentMs !== undefined) task.startedMs = sentMs ?? run.nowMs;
  const { atMs, alias } = expiry(task, heartbeatMs) ?? {};
  frame.wakeMs = atMs;
  if (atMs === undefined || atMs > run.nowMs) return;
  run.endTask(frame, "timedOut");
  emit(scope, resource, "TimedOut", () => ({ error: TIMEOUT_ERROR }));
  await recover(scope, { error: TIMEOUT_ERROR }, { alias });
}

function finish(scope: StateScope, { resource, exit }: TaskState, result: Result): Promise<void> {
  if ("failure" in result) return failTask(scope, resource, withinLimits(result.failure));
  if (!fits(result.output)) {
    const { error, message } = tooLarge("service" in resource ? identify(resource).resourceType : resource.arn);
    return failTask(scope, resource, { error, cause: message });
  }
  scope.result = result;
  scope.inspect("result", result.output);
  emit(scope, resource, "Succeeded", () => ({ output: scope.textOf(result.output) }));
  return leave(scope, exit, result.output);
}

function failTask(scope: StateScope, resource: Resource, failure: Failure): Promise<void> {
  emit(scope, resource, "Failed", () => failure);
  return recover(scope, failure);
}
