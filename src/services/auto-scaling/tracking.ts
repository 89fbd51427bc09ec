// Evaluates a target's policies. It runs at the end of each minute in which one of their metrics had data.

import type { MetricStatistic } from "@aws-sdk/client-application-auto-scaling";
import { asMillrace } from "../../core/calls/call.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { JobKind } from "../../core/jobs/jobs.ts";
import type { Core } from "../../core/service.ts";
import { MINUTE_MS } from "../../core/time/clock.ts";
import { currentCapacity, functionOf, setCapacity, withinBounds } from "./capacity.ts";
import { decide, LOOK_BACK_MS, type Reading } from "./decision.ts";
import { findTarget, lockTarget, type Policy, type ScalableTargetId, saveTarget } from "./store.ts";

export const EVALUATE: JobKind<ScalableTargetId> = "auto-scaling.evaluate";

interface TrackedMetric {
  Namespace: string;
  MetricName: string;
  Dimensions: { Name: string; Value: string }[];
  Statistic: MetricStatistic;
}

export function metricOf(target: ScalableTargetId, { tracking }: Policy): TrackedMetric {
  const { FunctionName, Qualifier } = functionOf(target);
  const custom = tracking.CustomizedMetricSpecification;
  const ownDimensions = [
    { Name: "FunctionName", Value: FunctionName },
    { Name: "Resource", Value: `${FunctionName}:${Qualifier}` },
  ];
  return {
    Namespace: custom?.Namespace ?? "AWS/Lambda",
    MetricName: custom?.MetricName ?? "ProvisionedConcurrencyUtilization",
    Dimensions: custom ? (custom.Dimensions ?? []) : ownDimensions,
    Statistic: custom?.Statistic ?? "Average",
  };
}

export async function evaluate(core: Core, job: Job<ScalableTargetId>): Promise<void> {
  const nowMs = core.clock.nowMs();
  const minuteMs = nowMs - (nowMs % MINUTE_MS);
  const readings: Reading[] = [];
  for (const policy of (await findTarget(core.db, job.payload))?.policies ?? []) {
    readings.push({ policy, points: await readPoints(core, job.payload, policy, minuteMs) });
  }
  await core.db.transact(async (tx) => {
    const target = await lockTarget(tx, job.payload);
    await job.finish(tx);
    // Points from before the last change say nothing about the capacity that it set.
    if (!target || (target.lastTracked?.atMs ?? 0) >= minuteMs) return;
    if (!readings.some(({ points }) => points[0]?.ageMinutes === 1)) return;
    const current = await currentCapacity(core, tx, target);
    const decision = decide(target, readings, current, nowMs);
    if (!decision) return;
    const capacity = withinBounds(target, decision.capacity);
    if (capacity === current) return;
    const cause = `${decision.capacity > current ? "high" : "low"} metric values triggered policy ${decision.policy.name}`;
    if (await setCapacity(core, tx, target, capacity, cause)) {
      await saveTarget(tx, { ...target, lastTracked: { atMs: nowMs, from: current, to: capacity } });
    }
  });
}

async function readPoints(
  core: Core,
  target: ScalableTargetId,
  policy: Policy,
  endMs: number,
): Promise<Reading["points"]> {
  const { Statistic, ...metric } = metricOf(target, policy);
  const span = { Period: 60, StartTime: new Date(endMs - LOOK_BACK_MS), EndTime: new Date(endMs) };
  const request = { ...metric, ...span, Statistics: [Statistic] };
  const { Datapoints = [] } = await dispatch(
    core,
    "metrics",
    "GetMetricStatistics",
    request,
    asMillrace(target.region),
  );
  return Datapoints.map((point) => ({
    ageMinutes: (endMs - Number(point.Timestamp)) / MINUTE_MS,
    value: point[Statistic] ?? 0,
  })).sort((a, b) => a.ageMinutes - b.ageMinutes);
}
