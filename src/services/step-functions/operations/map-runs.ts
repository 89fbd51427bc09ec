import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { dateOf } from "../../../core/time/dates.ts";
import type { Serves } from "../context.ts";
import { machineArnOf } from "../executions/launch.ts";
import { wakeMapRun } from "../map-runs/lifecycle.ts";
import { readPaging } from "../requests/checks.ts";
import { invalid } from "../requests/errors.ts";
import { requireExecution, requireMapRun } from "../requests/lookups.ts";
import { listMapRunsOf, lockMapRun, type MapRun, updateMapRun as storeMapRun, total } from "../store/map-runs.ts";

function toApiCounts(mapRun: MapRun, of: "children" | "items"): Api.MapRunItemCounts {
  const counts = mapRun[of];
  return {
    pending: counts.PENDING ?? 0,
    running: counts.RUNNING ?? 0,
    succeeded: counts.SUCCEEDED ?? 0,
    failed: counts.FAILED ?? 0,
    timedOut: counts.TIMED_OUT ?? 0,
    aborted: counts.ABORTED ?? 0,
    total: total(counts),
    resultsWritten: mapRun.resultsWritten ? total(counts) : 0,
    failuresNotRedrivable: mapRun.notRedrivable?.[of] ?? 0,
    pendingRedrive: counts.PENDING_REDRIVE ?? 0,
  };
}

function toListItem({ arn, executionArn, startMs, stopMs }: MapRun): Api.MapRunListItem {
  return {
    mapRunArn: arn,
    executionArn,
    stateMachineArn: machineArnOf({ arn }),
    startDate: new Date(startMs),
    stopDate: dateOf(stopMs),
  };
}

export const describeMapRun: Serves<"DescribeMapRun"> = async ({ db }, { mapRunArn }, { region, tx }) => {
  const mapRun = await requireMapRun(tx ?? db, mapRunArn, region);
  const { maxConcurrency, toleratedFailureCount = 0, toleratedFailurePercentage = 0 } = mapRun.limits;
  return {
    ...toListItem(mapRun),
    status: mapRun.status,
    maxConcurrency,
    toleratedFailureCount,
    toleratedFailurePercentage,
    itemCounts: toApiCounts(mapRun, "items"),
    executionCounts: toApiCounts(mapRun, "children"),
    redriveCount: mapRun.redriveCount,
    redriveDate: dateOf(mapRun.redriveMs),
  };
};

export const listMapRuns: Serves<"ListMapRuns"> = async ({ db }, input, { region, tx }) => {
  const { size, key } = readPaging<[number, string]>(input, [0, ""]);
  const { id } = await requireExecution(tx ?? db, input.executionArn, region);
  const rows = await listMapRunsOf(tx ?? db, id, key, size + 1);
  const { items, nextToken } = toPage(rows, size, (run) => [run.startMs, run.id]);
  return { mapRuns: items.map(toListItem), nextToken };
};

export const updateMapRun: Serves<"UpdateMapRun"> = (context, { mapRunArn, ...changes }, call) => {
  checkConstraints([
    ["maxConcurrency", changes.maxConcurrency, { min: 0 }],
    ["toleratedFailureCount", changes.toleratedFailureCount, { min: 0 }],
    ["toleratedFailurePercentage", changes.toleratedFailurePercentage, { min: 0, max: 100 }],
  ]);
  return context.db.transact(async (tx) => {
    const mapRun = await lockMapRun(tx, (await requireMapRun(tx, mapRunArn, call.region)).id);
    if (mapRun?.status !== "RUNNING")
      throw invalid("Only a running Map Run can be updated.", "CANNOT_UPDATE_COMPLETED_MAP_RUN");
    await storeMapRun(tx, { ...mapRun, limits: { ...mapRun.limits, ...changes } });
    await wakeMapRun(context, tx, mapRun.id);
  }, call.tx);
};
