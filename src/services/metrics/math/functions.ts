// The operators and functions of metric math.
import { SECOND_MS } from "../../../core/time/clock.ts";
import { sum } from "../../../core/values/lists.ts";
import type { Span } from "../read-periods.ts";
import { asSeries, type Budget, broadcast, combine, MathError, type Scope, timesOf, type Value } from "./values.ts";

type MathFunction = (args: Value[], scope: Scope) => Value | Promise<Value>;
type Entry = [timeMs: number, value: number];

const mean = (values: number[]): number => sum(values) / values.length;
const and = pointwise(2, (a, b) => Number(a !== 0 && b !== 0));
const or = pointwise(2, (a, b) => Number(a !== 0 || b !== 0));

export const FUNCTIONS = new Map<string, MathFunction>(
  Object.entries({
    "+": pointwise(2, (a, b) => a + b),
    "-": pointwise(2, (a, b) => a - b),
    "*": pointwise(2, (a, b) => a * b),
    "/": pointwise(2, (a, b) => a / b),
    "^": pointwise(2, (a, b) => a ** b),
    "==": pointwise(2, (a, b) => Number(a === b)),
    "!=": pointwise(2, (a, b) => Number(a !== b)),
    "<": pointwise(2, (a, b) => Number(a < b)),
    "<=": pointwise(2, (a, b) => Number(a <= b)),
    ">": pointwise(2, (a, b) => Number(a > b)),
    ">=": pointwise(2, (a, b) => Number(a >= b)),
    "&&": and,
    AND: and,
    "||": or,
    OR: or,
    ABS: pointwise(1, Math.abs),
    CEIL: pointwise(1, Math.ceil),
    FLOOR: pointwise(1, Math.floor),
    LOG: pointwise(1, Math.log),
    LOG10: pointwise(1, Math.log10),
    SUM: aggregate(sum),
    AVG: aggregate(mean),
    MIN: aggregate((values) => values.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY)),
    MAX: aggregate((values) => values.reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY)),
    STDDEV: aggregate(standardDeviation),
    DATAPOINT_COUNT: aggregate((values) => values.length),
    DIFF: stepwise(([, previous], [, value]) => value - previous),
    DIFF_TIME: stepwise(([previousMs], [timeMs]) => (timeMs - previousMs) / SECOND_MS),
    RATE: stepwise(
      ([previousMs, previous], [timeMs, value]) => ((value - previous) * SECOND_MS) / (timeMs - previousMs),
    ),
    RUNNING_SUM: (args, { budget }) => overTime(args.slice(0, 1), budget, runningSum),
    FILL: fill,
    IF: conditional,
    METRICS: ([part = ""], { metrics }) =>
      [...metrics].filter(([id]) => id.includes(String(part))).map(([, one]) => one),
    METRIC_COUNT: ([array]) => (Array.isArray(array) ? array.length : 1),
    PERIOD: ([series]) => asSeries(series).span.periodMs / SECOND_MS,
    TIME_SERIES: ([value], { span, budget }) => {
      if (typeof value !== "number") throw new MathError("TIME_SERIES takes a scalar");
      const times = Number.isFinite(value) ? timesOf(span, budget) : [];
      return { label: "", span, points: new Map(times.map((timeMs) => [timeMs, value])) };
    },
  } satisfies Record<string, MathFunction>),
);

function checkArity(args: Value[], min: number, max = min): void {
  if (args.length < min || args.length > max) throw new MathError("Wrong number of arguments");
}

/** A missing value counts as 0. */
function pointwise(arity: number, compute: (a: number, b: number) => number): MathFunction {
  return (args, { budget }) => {
    checkArity(args, arity);
    return broadcast(args, (operands) => combine(operands, budget, ([a = 0, b = 0]) => compute(a, b)));
  };
}

/** Of one series it gives a scalar, and of an array a series. */
function aggregate(compute: (values: number[]) => number): MathFunction {
  return (args, { budget, span }) => {
    checkArity(args, 1);
    const [input] = args;
    if (!Array.isArray(input)) {
      const { points } = asSeries(input);
      budget.spend(points.size);
      return compute([...points.values()]);
    }
    if (input.length === 0) return { label: "", span, points: new Map() };
    return combine(input, budget, (values) => compute(values.filter((value) => value !== undefined)));
  };
}

function standardDeviation(values: number[]): number {
  const average = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - average) ** 2)));
}

/** Rewrites each series from its points in order of time. */
function overTime(args: Value[], budget: Budget, rewrite: (entries: Entry[], span: Span) => Entry[]): Promise<Value> {
  return broadcast(args, async ([operand]) => {
    if (budget.isDue) await budget.pause();
    const series = asSeries(operand);
    budget.spend(series.points.size);
    const entries = [...series.points].sort(([a], [b]) => a - b);
    return { ...series, points: new Map(rewrite(entries, series.span)) };
  });
}

function stepwise(compute: (previous: Entry, current: Entry) => number): MathFunction {
  return (args, { budget }) => {
    checkArity(args, 1);
    return overTime(args, budget, (entries) =>
      entries.slice(1).map((entry, index) => [entry[0], compute(entries[index] as Entry, entry)]),
    );
  };
}

function runningSum(entries: Entry[]): Entry[] {
  let sum = 0;
  return entries.map(([timeMs, value]) => {
    sum += value;
    return [timeMs, sum];
  });
}

function fill(args: Value[], { budget }: Scope): Promise<Value> {
  checkArity(args, 2);
  const filler = args[1];
  const valueAt = (timeMs: number, previous: Entry | undefined, next: Entry | undefined): number | undefined => {
    if (typeof filler === "number") return filler;
    if (filler === "REPEAT") return previous?.[1];
    if (filler !== "LINEAR") return asSeries(filler).points.get(timeMs);
    return (
      previous && next && previous[1] + ((next[1] - previous[1]) * (timeMs - previous[0])) / (next[0] - previous[0])
    );
  };
  return overTime(args.slice(0, 1), budget, (entries, span) => {
    let next = 0;
    const added = timesOf(span, budget).flatMap((timeMs): Entry[] => {
      while ((entries[next]?.[0] ?? timeMs) < timeMs) next++;
      const value = valueAt(timeMs, entries[next - 1], entries[next]);
      return value === undefined || !Number.isFinite(value) ? [] : [[timeMs, value]];
    });
    return [...added, ...entries];
  });
}

function conditional(args: Value[], { budget }: Scope): Promise<Value> {
  checkArity(args, 2, 3);
  return broadcast(args, (operands) =>
    combine(operands, budget, ([condition, whenTrue = 0, whenFalse]) => {
      if (condition === undefined) return undefined;
      return condition === 0 ? whenFalse : whenTrue;
    }),
  );
}
