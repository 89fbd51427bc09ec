import type { GetMetricDataInput, GetMetricDataOutput, MetricDataResult } from "@aws-sdk/client-cloudwatch";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { decodeToken, encodeToken } from "../../../core/aws/paging.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Pacer } from "../../../core/time/slices.ts";
import { caughtUp, type Serves } from "../context.ts";
import { invalidToken, validationError } from "../errors.ts";
import { Budget } from "../math/values.ts";
import { planQueries, type Result, runQueries, seriesOf } from "../queries.ts";
import { spanOf } from "../read-periods.ts";

const MAX_DATAPOINTS = 100_800;

export const getMetricData: Serves<"GetMetricData"> = async (context, input, call) => {
  const { MetricDataQueries: queries, StartTime, EndTime, ScanBy, MaxDatapoints } = input;
  checkConstraints(
    [
      ["metricDataQueries", queries, { min: 1, max: 500, sensitive: true }],
      ["scanBy", ScanBy, { oneOf: ["TimestampDescending", "TimestampAscending"] }],
      ["maxDatapoints", MaxDatapoints, { min: 1 }],
    ],
    "ValidationError",
  );
  if (StartTime >= EndTime) throw validationError("The parameter EndTime must be greater than StartTime.");
  const nowMs = context.clock.nowMs();
  const plan = planQueries(queries, call.region, (periodSeconds) => spanOf(StartTime, EndTime, periodSeconds, nowMs));
  const reader = await caughtUp(context, call, seriesOf(plan));
  const budget = new Budget(call.tx !== undefined);
  const results = await runQueries(reader, plan, nowMs, budget);
  return toResultPage(results, input, budget);
};

/** A page holds the same stretch of time for every result. The token is the time at which the next one starts. */
async function toResultPage(
  results: Result[],
  { NextToken, MaxDatapoints = MAX_DATAPOINTS, ScanBy }: Input<GetMetricDataInput>,
  pacer: Pacer,
): Promise<GetMetricDataOutput> {
  const sign = ScanBy === "TimestampAscending" ? 1 : -1;
  const [from] = decodeToken<[number]>(NextToken, [Number.MIN_SAFE_INTEGER], invalidToken);
  /** How many points each time has. A rank is a time, made negative where the latest come first. */
  const counts = new Map<number, number>();
  for (const { points } of results) {
    if (pacer.isDue) await pacer.pause();
    for (const timeMs of points.keys()) counts.set(sign * timeMs, (counts.get(sign * timeMs) ?? 0) + 1);
  }
  const ranks = Float64Array.from(counts.keys())
    .filter((rank) => rank >= from)
    .sort();
  let room = Math.min(MaxDatapoints, MAX_DATAPOINTS);
  const until =
    ranks.find((rank, index) => {
      room -= counts.get(rank) ?? 0;
      return room < 0 && index > 0;
    }) ?? Number.POSITIVE_INFINITY;

  const MetricDataResults: MetricDataResult[] = [];
  for (const { id, label, points } of results) {
    if (pacer.isDue) await pacer.pause();
    const remaining = [...points].filter(([timeMs]) => sign * timeMs >= from);
    const page = remaining.filter(([timeMs]) => sign * timeMs < until).sort(([a], [b]) => sign * (a - b));
    MetricDataResults.push({
      Id: id,
      Label: label,
      Timestamps: page.map(([timeMs]) => new Date(timeMs)),
      Values: page.map(([, value]) => value),
      StatusCode: page.length < remaining.length ? "PartialData" : "Complete",
    });
  }
  return { MetricDataResults, Messages: [], NextToken: Number.isFinite(until) ? encodeToken([until]) : undefined };
}
