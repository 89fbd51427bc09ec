import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Reader } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import { dateOf } from "../../../core/time/dates.ts";
import type { Serves } from "../context.ts";
import { machineArnOf } from "../executions/launch.ts";
import { redriveStatusOf, whyNotRedrivable } from "../executions/redrivable.ts";
import { TURN } from "../job-kinds.ts";
import { describeRevision } from "../machines/descriptions.ts";
import { isVersion } from "../requests/arns.ts";
import { checkFailure, includesData, readPaging } from "../requests/checks.ts";
import { invalid, noExecution, wrongType } from "../requests/errors.ts";
import { requireExecution, requireMachine, requireMapRun, requireRevision } from "../requests/lookups.ts";
import { stop } from "../standard/cleanup.ts";
import { redrive } from "../standard/turn.ts";
import { type ListFilter, listSummaries } from "../store/execution-lists.ts";
import { STATUSES, type Summary } from "../store/execution-rows.ts";
import { lockExecution } from "../store/executions.ts";

const CLIENT_TOKEN_MS = 15 * MINUTE_MS;

function toListItem(execution: Summary): Api.ExecutionListItem {
  const { status, child, redrives } = execution;
  return {
    executionArn: execution.arn,
    stateMachineArn: machineArnOf(execution),
    name: execution.name,
    status,
    startDate: new Date(execution.startMs),
    stopDate: status === "RUNNING" ? undefined : new Date(execution.sortMs),
    mapRunArn: child?.mapRunArn,
    itemCount: child && execution.itemCount,
    stateMachineVersionArn: execution.versionArn,
    stateMachineAliasArn: execution.aliasArn,
    redriveCount: execution.redriveCount,
    redriveDate: dateOf(redrives?.[0]?.timeMs),
  };
}

export const describeExecution: Serves<"DescribeExecution"> = async ({ db, clock }, input, { region, tx }) => {
  const included = includesData(input.includedData);
  const execution = await requireExecution(tx ?? db, input.executionArn, region, true);
  const { status: _, ...result } = execution.outcome ?? {};
  return {
    ...toListItem(execution),
    ...(included && { ...result, input: execution.input }),
    inputDetails: { included },
    outputDetails: execution.status === "SUCCEEDED" ? { included } : undefined,
    traceHeader: execution.traceHeader,
    ...redriveStatusOf(execution, clock.nowMs()),
  };
};

export const describeStateMachineForExecution: Serves<"DescribeStateMachineForExecution"> = async (
  context,
  input,
  { region, tx },
) => {
  const execution = await requireExecution(tx ?? context.db, input.executionArn, region, true);
  const revision = await requireRevision(tx ?? context.db, execution.revisionId);
  return {
    ...describeRevision(revision, input.includedData),
    stateMachineArn: machineArnOf(execution),
    updateDate: new Date(revision.createdMs),
    mapRunArn: execution.child?.mapRunArn,
    label: execution.child?.label,
  };
};

async function readListFilter(
  reader: Reader,
  input: Api.ListExecutionsInput,
  region: string,
): Promise<Omit<ListFilter, "status">> {
  const { stateMachineArn, mapRunArn, statusFilter, redriveFilter } = input;
  const redriven = redriveFilter && redriveFilter === "REDRIVEN";
  if (mapRunArn !== undefined && stateMachineArn === undefined)
    return { listId: (await requireMapRun(reader, mapRunArn, region)).id, redriven };
  if (mapRunArn !== undefined || stateMachineArn === undefined)
    throw invalid("Exactly one of stateMachineArn and mapRunArn must be specified.");
  const { machine, qualifier, label } = await requireMachine(reader, stateMachineArn, region);
  if (machine.type === "EXPRESS") throw wrongType();
  if (label !== undefined) throw invalid("To list the executions of a Distributed Map state, specify mapRunArn.");
  if (statusFilter === "PENDING_REDRIVE")
    throw invalid("The status PENDING_REDRIVE can be listed only with mapRunArn.");
  if (redriveFilter !== undefined) throw invalid("A redriveFilter can be given only with mapRunArn.");
  if (qualifier === undefined) return { listId: machine.id };
  return { listId: machine.id, [isVersion(qualifier) ? "versionArn" : "aliasArn"]: stateMachineArn };
}

export const listExecutions: Serves<"ListExecutions"> = async ({ db }, input, { region, tx }) => {
  const { statusFilter } = input;
  checkConstraints([
    ["statusFilter", statusFilter, { oneOf: STATUSES }],
    ["redriveFilter", input.redriveFilter, { oneOf: ["REDRIVEN", "NOT_REDRIVEN"] }],
  ]);
  const { size, key } = readPaging<[number, string]>(input, [Number.MAX_SAFE_INTEGER, ""], 3096);
  const filter = await readListFilter(tx ?? db, input, region);
  // One index serves every list: the statuses are read one by one and merged. One that changes between two of
  // those reads is seen twice, and its later state is kept.
  const found = new Map<string, Summary>();
  for (const status of statusFilter ? [statusFilter] : STATUSES) {
    for (const summary of await listSummaries(tx ?? db, { ...filter, status }, key, size + 1))
      found.set(summary.id, summary);
  }
  const newestFirst = [...found.values()].sort((a, b) => b.sortMs - a.sortMs || (a.id < b.id ? 1 : -1));
  const { items, nextToken } = toPage(newestFirst, size, ({ sortMs, id }) => [sortMs, id]);
  return { executions: items.map(toListItem), nextToken };
};

export const stopExecution: Serves<"StopExecution"> = (context, { executionArn, error, cause }, call) => {
  checkFailure(error, cause);
  return context.db.transact(async (tx) => {
    const { id } = await requireExecution(tx, executionArn, call.region);
    const stopMs = await stop(context, tx, id, { error, cause });
    if (stopMs === undefined) throw noExecution(executionArn);
    return { stopDate: new Date(stopMs) };
  }, call.tx);
};

export const redriveExecution: Serves<"RedriveExecution"> = (context, { executionArn, clientToken }, call) => {
  checkConstraints([["clientToken", clientToken, { min: 1, max: 64, pattern: /^(?:[!-~]+)$/ }]]);
  return context.db.transact(async (tx) => {
    const execution = await lockExecution(tx, (await requireExecution(tx, executionArn, call.region)).id);
    if (!execution) throw noExecution(executionArn);
    const nowMs = context.clock.nowMs();
    const repeated = execution.redrives?.find(
      (one) => clientToken && one.clientToken === clientToken && nowMs - one.timeMs < CLIENT_TOKEN_MS,
    );
    if (repeated) return { redriveDate: new Date(repeated.timeMs) };
    const reason =
      whyNotRedrivable(execution, nowMs) ?? (execution.child && "Execution can be redriven only by its Map Run");
    if (reason) throw new AwsError("ExecutionNotRedrivable", reason);
    await redrive(context, tx, execution, nowMs, clientToken);
    await context.jobs.enqueue(tx, TURN, [{ key: execution.id, dueMs: nowMs, payload: null }]);
    return { redriveDate: new Date(nowMs) };
  }, call.tx);
};
