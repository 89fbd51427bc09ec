import { MAX_VALUE, type Point, type Series } from "../../../core/meter/points.ts";
import { Statistics, type Summary } from "../../../core/meter/statistics.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import type { SeriesPoint } from "../../metrics/port.ts";

/** They are all held in memory until they are stored. */
export const MAX_POINTS = 50_000;

export function isSample(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) <= MAX_VALUE;
}

export function isDimensionValue(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value.length <= 1024;
}

/** What some log events add to metrics, summed up by series and period. */
export class Samples {
  readonly #sums = new Map<string, { series: Series; period: Omit<Point, keyof Summary>; statistics: Statistics }>();

  get full(): boolean {
    return this.#sums.size >= MAX_POINTS;
  }

  add(series: Series, unit: string, values: readonly number[], atMs: number, periodMs = MINUTE_MS): void {
    if (values.length === 0 || this.full) return;
    const period = { start_ms: atMs - (atMs % periodMs), period_ms: periodMs, unit };
    const key = JSON.stringify([series, period]);
    const sum = this.#sums.get(key) ?? { series, period, statistics: new Statistics() };
    this.#sums.set(key, sum);
    for (const value of values) sum.statistics.add(value);
  }

  *points(): Generator<SeriesPoint> {
    for (const { series, period, statistics } of this.#sums.values()) {
      yield { series, point: { ...statistics.summary(), ...period } };
    }
  }
}
