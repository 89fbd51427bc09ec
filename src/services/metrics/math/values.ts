import type { AwsError } from "../../../core/errors.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { validationError } from "../errors.ts";
import type { Span } from "../read-periods.ts";

const MAX_POINTS = 2_000_000;
/** Of one series. A function goes through a series without a pause, so this bounds how long it holds the thread. */
const MAX_PERIODS = 50_000;

export interface TimeSeries {
  label: string;
  span: Span;
  /** By time. */
  points: Map<number, number>;
}

export type Operand = number | TimeSeries;
export type Value = Operand | TimeSeries[] | string;

export interface Scope {
  budget: Budget;
  /** That of the expression's own period. */
  span: Span;
  /** The request's metrics, by id. */
  metrics: ReadonlyMap<string, TimeSeries>;
}

/** A fault in an expression. The message does not yet say in which. */
export class MathError extends Error {}

/** Bounds the points that one request reads and computes, and the time for which it holds the thread. */
export class Budget extends Pacer {
  #left = MAX_POINTS;

  spend(points: number): void {
    this.#left -= points;
    if (this.#left < 0) throw tooManyPoints();
  }
}

function tooManyPoints(): AwsError {
  return validationError("The request needs too many data points. Increase Period, or decrease the time range.");
}

export function timesOf({ startMs, endMs, periodMs }: Span, budget: Budget): number[] {
  const length = Math.ceil((endMs - startMs) / periodMs);
  if (length > MAX_PERIODS) throw tooManyPoints();
  budget.spend(length);
  return Array.from({ length }, (_, index) => startMs + index * periodMs);
}

/**
 * Computes a value for each time at which any operand has one. An operand that has none there is passed as undefined.
 * A result that is no finite number is dropped, as after a division by zero.
 */
export async function combine(
  operands: Operand[],
  budget: Budget,
  compute: (values: (number | undefined)[]) => number | undefined,
): Promise<Operand> {
  const series = operands.filter((operand) => typeof operand !== "number");
  const [first] = series;
  if (!first) return compute(operands as number[]) ?? Number.NaN;
  const points = new Map<number, number>();
  const times = new Set<number>();
  for (const one of series) {
    if (budget.isDue) await budget.pause();
    for (const timeMs of one.points.keys()) times.add(timeMs);
  }
  budget.spend(times.size * operands.length);
  for (const timeMs of times) {
    if (budget.isDue) await budget.pause();
    const value = compute(operands.map((one) => (typeof one === "number" ? one : one.points.get(timeMs))));
    if (value !== undefined && Number.isFinite(value)) points.set(timeMs, value);
  }
  return { ...first, points };
}

/** Where one of the values is an array, applies `compute` to each of its series in turn. */
export async function broadcast(values: Value[], compute: (operands: Operand[]) => Promise<Operand>): Promise<Value> {
  if (values.some((value) => typeof value === "string")) throw new MathError("Unsupported operand type: String");
  const [array, ...others] = values.filter((value) => Array.isArray(value));
  if (!array) return compute(values as Operand[]);
  if (others.length > 0) throw new MathError("Only one operand can be an array");
  const results: TimeSeries[] = [];
  for (const series of array) {
    const result = await compute(values.map((value) => (value === array ? series : (value as Operand))));
    results.push({ ...asSeries(result), label: series.label });
  }
  return results;
}

export function asSeries(value: Value | undefined): TimeSeries {
  if (typeof value !== "object" || Array.isArray(value)) throw new MathError("A single time series is needed");
  return value;
}
