import type { BillingDetails } from "@aws-sdk/client-sfn";
import type { MeterScope } from "../../../core/meter/meter.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { Context } from "../context.ts";
import type { ExecutionOutcome } from "../interpreter/frame.ts";
import type { ExecutionFacts } from "../interpreter/host.ts";
import type { Changes, WorkflowRun } from "../interpreter/run.ts";
import { NAMESPACE, type Revision } from "../machines/revisions.ts";

const ENDINGS = { SUCCEEDED: "Succeeded", FAILED: "Failed", TIMED_OUT: "TimedOut", ABORTED: "Aborted" };
const SERVICE_METRICS = {
  one: "ServiceIntegration",
  many: "ServiceIntegrations",
  dimension: "ServiceIntegrationResourceArn",
};
const TASK_METRICS = {
  function: { one: "LambdaFunction", many: "LambdaFunctions", dimension: "LambdaFunctionArn" },
  activity: { one: "Activity", many: "Activities", dimension: "ActivityArn" },
  optimized: SERVICE_METRICS,
  sdk: SERVICE_METRICS,
};

const BASE_MEMORY_BYTES = 50 * MIB;
const MEMORY_STEP_MB = 64;
const DURATION_STEP_MS = 100;

/** AWS's rule of thumb for memory: 50 MB, the definition, and the data once for each branch that runs at a time. */
function memoryBytes(revision: Revision, run: WorkflowRun): number {
  return BASE_MEMORY_BYTES + revision.settings.definition.length + run.execution.input.length * run.mostFrames;
}

export function expressBilling(revision: Revision, run: WorkflowRun): Required<BillingDetails> {
  const durationMs = run.nowMs - (run.execution.redriveMs ?? run.execution.startMs);
  return {
    billedDurationInMilliseconds: Math.max(1, Math.ceil(durationMs / DURATION_STEP_MS)) * DURATION_STEP_MS,
    billedMemoryUsedInMB: Math.ceil(memoryBytes(revision, run) / MIB / MEMORY_STEP_MB) * MEMORY_STEP_MB,
  };
}

function scopesOf({ meter }: Context, revision: Revision, execution: ExecutionFacts): MeterScope[] {
  const { machineArn, versionArn, aliasArn } = execution;
  const scope = (more: Record<string, string>): MeterScope =>
    meter.scope(revision.region, NAMESPACE, { StateMachineArn: machineArn, ...more });
  const scopes = [machineArn === revision.machineArn ? revision.metrics : scope({})];
  if (versionArn) scopes.push(scope({ Version: versionArn.slice(machineArn.length + 1) }));
  if (aliasArn) scopes.push(scope({ Alias: aliasArn.slice(machineArn.length + 1) }));
  return scopes;
}

function meterEnd(context: Context, revision: Revision, run: WorkflowRun, { status }: ExecutionOutcome): void {
  const { execution, nowMs } = run;
  for (const scope of scopesOf(context, revision, execution)) {
    scope.add(`Executions${ENDINGS[status]}`, 1, nowMs);
    scope.add("ExecutionTime", nowMs - execution.startMs, nowMs);
    if (execution.redriveCount) scope.add(`RedrivenExecutions${ENDINGS[status]}`, 1, nowMs);
  }
  const { billedDurationInMilliseconds, billedMemoryUsedInMB } = expressBilling(revision, run);
  const gbSeconds = (billedMemoryUsedInMB / 1024) * (billedDurationInMilliseconds / 1000);
  if (execution.type === "STANDARD") {
    revision.usage.add(USAGE.standardAsExpressGbSeconds, gbSeconds, nowMs);
    return;
  }
  revision.usage.add(USAGE.expressRuns, 1, nowMs);
  revision.usage.add(USAGE.expressGbSeconds, gbSeconds, nowMs);
  revision.metrics.add("ExpressExecutionBilledDuration", billedDurationInMilliseconds, nowMs);
  revision.metrics.add("ExpressExecutionBilledMemory", billedMemoryUsedInMB * MIB, nowMs);
  revision.metrics.add("ExpressExecutionMemory", memoryBytes(revision, run), nowMs);
}

/** Counts what one slice of a run did, once that is certain. */
export function meterChanges(context: Context, revision: Revision, run: WorkflowRun, changes: Changes): void {
  const { execution, nowMs, outcome } = run;
  if (changes.opening) {
    for (const scope of scopesOf(context, revision, execution)) scope.add(`Executions${changes.opening}`, 1, nowMs);
  }
  // Starting a Map Run's child is a transition of its Standard parent, whatever the child's type.
  const isChildStart = changes.opening === "Started" && execution.machineArn !== revision.machineArn;
  const transitions = (execution.type === "STANDARD" ? changes.transitions : 0) + Number(isChildStart);
  if (transitions > 0) revision.usage.add(USAGE.standardTransitions, transitions, nowMs);
  for (const { resource, stage, runTimeMs } of changes.taskSamples) {
    if (stage === "Submitted") continue;
    const { one, many, dimension } = TASK_METRICS[resource.kind];
    const { taskMetrics, region } = revision;
    const scope =
      taskMetrics.get(resource.arn) ?? context.meter.scope(region, NAMESPACE, { [dimension]: resource.arn });
    taskMetrics.set(resource.arn, scope);
    scope.add(`${runTimeMs === undefined ? many : one}${stage}`, runTimeMs ?? 1, nowMs);
  }
  if (outcome) meterEnd(context, revision, run, outcome);
}
