import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { USAGE_NAMESPACE } from "../../../core/meter/meter.ts";
import type { SeriesRow } from "../../../core/meter/points.ts";
import { DAY_MS, HOUR_MS } from "../../../core/time/clock.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { caughtUp, type Serves } from "../context.ts";
import { invalidValue } from "../errors.ts";
import { QUEUE_NAMESPACE } from "../queue-gauges.ts";
import { checkNamespace, checkSize, checkText, dimensionsOf } from "../series.ts";
import { type SeriesKey, scanSeries } from "../store.ts";

const PAGE_SIZE = 500;

export const listMetrics: Serves<"ListMetrics"> = async (context, input, call) => {
  const { Namespace, MetricName, Dimensions = [], RecentlyActive, NextToken } = input;
  checkSize("Dimensions", Dimensions, 10);
  if (Namespace !== undefined) checkNamespace(Namespace);
  if (MetricName !== undefined) checkText("MetricName", MetricName, 255);
  for (const [index, { Name, Value }] of Dimensions.entries()) {
    checkText(`Dimensions.member.${index + 1}.Name`, Name, 255);
    if (Value !== undefined) checkText(`Dimensions.member.${index + 1}.Value`, Value, 1024);
  }
  if (RecentlyActive !== undefined && RecentlyActive !== "PT3H") {
    throw invalidValue("The parameter RecentlyActive must be a value in the set [ PT3H ].");
  }
  const after = decodeToken<SeriesKey>(NextToken, [Namespace ?? "", "", ""], () => invalidValue("Invalid NextToken."));
  const sinceMs = context.clock.nowMs() - (RecentlyActive ? 3 * HOUR_MS : 14 * DAY_MS);
  const wanted = (series: SeriesRow): boolean => {
    if (series.region !== call.region || (MetricName ?? series.name) !== series.name) return false;
    if (Namespace === undefined ? series.namespace === USAGE_NAMESPACE : series.namespace !== Namespace) return false;
    const values = new Map(dimensionsOf(series));
    return Dimensions.every(({ Name, Value }) => (Value === undefined ? values.has(Name) : values.get(Name) === Value));
  };
  const pacer = new Pacer(call.tx !== undefined);
  const found: SeriesRow[] = [];
  const listsQueues = NextToken === undefined && (Namespace ?? QUEUE_NAMESPACE) === QUEUE_NAMESPACE;
  const reader = await caughtUp(context, call, listsQueues ? undefined : []);
  for await (const series of scanSeries(reader, sinceMs, Namespace, after)) {
    if (pacer.isDue) await pacer.pause();
    if (wanted(series) && found.push(series) > PAGE_SIZE) break;
  }
  const { items, nextToken } = toPage(found, PAGE_SIZE, ({ namespace, name, id }) => [namespace, name, id]);
  const Metrics = items.map((series) => ({
    Namespace: series.namespace,
    MetricName: series.name,
    Dimensions: dimensionsOf(series).map(([Name, Value]) => ({ Name, Value })),
  }));
  return { Metrics, NextToken: nextToken };
};
