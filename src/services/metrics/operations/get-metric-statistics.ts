import type { GetMetricStatisticsOutput, StandardUnit } from "@aws-sdk/client-cloudwatch";
import type { Statistics } from "../../../core/meter/statistics.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { caughtUp, type Serves } from "../context.ts";
import { invalidCombination, invalidValue } from "../errors.ts";
import { readPeriods, spanOf } from "../read-periods.ts";
import { checkSize, checkUnit, seriesFrom } from "../series.ts";
import { BASIC_STATISTICS, parseExtendedStatistic, type Statistic } from "../statistic.ts";

const MAX_DATAPOINTS = 1440;

export const getMetricStatistics: Serves<"GetMetricStatistics"> = async (context, input, call) => {
  const { StartTime, EndTime, Period, Unit } = input;
  const series = seriesFrom(call.region, input);
  checkUnit("Unit", Unit);
  const basic = choose("Statistics", input.Statistics, 5, (name) => BASIC_STATISTICS.get(name));
  const extended = choose("ExtendedStatistics", input.ExtendedStatistics, 10, parseExtendedStatistic);
  if (basic.length + extended.length === 0) {
    throw invalidCombination("Must specify either Statistics or ExtendedStatistics.");
  }
  if (StartTime >= EndTime) throw invalidValue("The parameter StartTime must be less than the parameter EndTime.");
  const nowMs = context.clock.nowMs();
  const span = spanOf(StartTime, EndTime, Period, nowMs);
  const requested = Math.floor((EndTime.getTime() - StartTime.getTime()) / span.periodMs);
  if (requested > MAX_DATAPOINTS) {
    throw invalidCombination(
      `You have requested up to ${requested} datapoints, which exceeds the limit of ${MAX_DATAPOINTS}. ` +
        "You may reduce the datapoints requested by increasing Period, or decreasing the time range.",
    );
  }
  const pacer = new Pacer(call.tx !== undefined);
  const periods = await readPeriods(await caughtUp(context, call, [series]), series, span, nowMs, pacer);
  const Datapoints: GetMetricStatisticsOutput["Datapoints"] = [];
  for (const { startMs, unit, samples } of periods.filter(({ unit }) => (Unit ?? unit) === unit)) {
    if (pacer.isDue) await pacer.pause();
    Datapoints.push({
      Timestamp: new Date(startMs),
      ...evaluate(basic, samples),
      Unit: unit as StandardUnit,
      ExtendedStatistics: extended.length > 0 ? evaluate(extended, samples) : undefined,
    });
  }
  return { Label: series.name, Datapoints };
};

function choose(
  path: string,
  names: readonly string[] | undefined,
  maxNames: number,
  parse: (name: string) => Statistic | undefined,
): [string, Statistic][] {
  if (!names) return [];
  checkSize(path, names, maxNames);
  return names.map((name, index) => {
    const statistic = parse(name);
    if (!statistic) throw invalidValue(`The value ${name} for parameter ${path}.member.${index + 1} is not supported.`);
    return [name, statistic];
  });
}

function evaluate(statistics: [string, Statistic][], samples: Statistics): Record<string, number> {
  return Object.fromEntries(
    statistics.flatMap(([name, statistic]) => {
      const value = statistic(samples);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}
