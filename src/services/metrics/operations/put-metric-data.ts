import type { MetricDatum } from "@aws-sdk/client-cloudwatch";
import type { Input } from "../../../core/calls/call.ts";
import { MAX_VALUE, type Point, RESERVED_NAMESPACE } from "../../../core/meter/points.ts";
import { Statistics, type Summary } from "../../../core/meter/statistics.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import { invalidCombination, invalidValue, missingParameter } from "../errors.ts";
import { checkSize, checkUnit, seriesFrom } from "../series.ts";
import { storePoints } from "../store-points.ts";

const MAX_DATA = 1000;
const MAX_VALUES = 150;

export const putMetricData: Serves<"PutMetricData"> = async (context, input, call) => {
  const { Namespace, MetricData = [], EntityMetricData = [] } = input;
  if (RESERVED_NAMESPACE.test(Namespace)) {
    throw invalidValue(`The value ${Namespace.split("/")[0]}/ for parameter Namespace is invalid.`);
  }
  checkAscii("Namespace", Namespace);
  const data = [...MetricData, ...EntityMetricData.flatMap((entity) => entity.MetricData ?? [])];
  if (data.length === 0) throw missingParameter("MetricData");
  checkSize("MetricData", data, MAX_DATA);
  const nowMs = context.clock.nowMs();
  const entries = data.map((datum, index) => {
    const path = `MetricData.member.${index + 1}.`;
    const series = seriesFrom(call.region, { ...datum, Namespace }, path);
    for (const [place, { Name, Value }] of (datum.Dimensions ?? []).entries()) {
      checkAscii(`${path}Dimensions.member.${place + 1}.Name`, Name);
      checkAscii(`${path}Dimensions.member.${place + 1}.Value`, Value);
    }
    return { series, point: toPoint(datum, path, nowMs) };
  });
  await context.db.transact((tx) => storePoints(context, tx, entries), call.tx);
};

function checkAscii(path: string, text: string): void {
  if (/\P{ASCII}/u.test(text)) throw invalidValue(`The value for parameter ${path} contains non-ASCII characters.`);
}

function toPoint(datum: Input<MetricDatum>, path: string, nowMs: number): Point {
  const { Timestamp, Unit = "None", StorageResolution = 60 } = datum;
  checkUnit(`${path}Unit`, Unit);
  if (StorageResolution !== 1 && StorageResolution !== 60) {
    throw invalidValue(`The parameter ${path}StorageResolution must be a value in the set [ 1, 60 ].`);
  }
  const atMs = Timestamp?.getTime() ?? nowMs;
  if (atMs < nowMs - 14 * DAY_MS) {
    throw invalidValue(`The parameter ${path}Timestamp must specify a time within the past two weeks.`);
  }
  if (atMs > nowMs + 2 * HOUR_MS) {
    throw invalidValue(`The parameter ${path}Timestamp must specify a time no more than two hours in the future.`);
  }
  const periodMs = StorageResolution * SECOND_MS;
  return { ...summarize(datum, path), start_ms: atMs - (atMs % periodMs), period_ms: periodMs, unit: Unit };
}

function summarize(datum: Input<MetricDatum>, path: string): Summary {
  const given = (["Value", "Values", "StatisticValues"] as const).filter((name) => datum[name] !== undefined);
  if (given.length === 0) throw invalidCombination("At least one of the parameters must be specified.");
  if (given.length > 1 && given[0] === "Value") {
    throw invalidCombination(
      `The parameters ${path}${given[0]} and ${path}${given[1]} are mutually exclusive and you have specified both.`,
    );
  }
  const check = (name: string, value: number, least = -MAX_VALUE): number => {
    if (value >= least && value <= MAX_VALUE) return value;
    throw invalidValue(`The value ${value} for parameter ${path}${name} is invalid.`);
  };
  const samples = new Statistics();
  const { Value, Values = [], Counts, StatisticValues: set } = datum;
  checkSize(`${path}Values`, Values, MAX_VALUES);
  if (Counts && Counts.length !== Values.length) {
    throw invalidValue(`The parameters ${path}Values and ${path}Counts must be of the same size.`);
  }
  if (Value !== undefined) samples.add(check("Value", Value));
  for (const [index, value] of Values.entries()) {
    const times = check(`Counts.member.${index + 1}`, Counts?.[index] ?? 1, 0);
    if (times > 0) samples.add(check(`Values.member.${index + 1}`, value), times);
  }
  if (!set) return samples.summary();
  const min = check("StatisticValues.Minimum", set.Minimum);
  const whole = new Statistics();
  whole.merge({
    count: check("StatisticValues.SampleCount", set.SampleCount, Number.MIN_VALUE),
    sum: check("StatisticValues.Sum", set.Sum),
    min,
    max: check("StatisticValues.Maximum", set.Maximum, min),
    // Where values are given too they are the same samples, and serve for percentiles.
    histogram: samples.count > 0 ? samples.summary().histogram : "",
  });
  return whole.summary();
}
