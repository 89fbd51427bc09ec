import { hash } from "node:crypto";
import { bulkInsert } from "../database/bulk.ts";
import type { Tx } from "../database/types.ts";
import type { Summary } from "./statistics.ts";

/** The largest magnitude that CloudWatch takes. Sums of such values stay finite. */
export const MAX_VALUE = 2 ** 360;

/** Users cannot write to these. */
export const RESERVED_NAMESPACE = /^(?:AWS\/|Millrace\/Usage$)/;

export type Dimensions = Record<string, string>;

export interface Series {
  region: string;
  namespace: string;
  name: string;
  /** See `dimensionsKey`. */
  dimensions: string;
}

export interface SeriesRow extends Series {
  id: string;
  first_ms: number;
  last_ms: number;
  count: number;
  sum: number;
}

export interface Point extends Summary {
  start_ms: number;
  period_ms: number;
  unit: string;
}

export interface PointRow extends Point {
  series_id: string;
}

const ADD_SERIES = bulkInsert<SeriesRow>(
  "meter_series",
  {
    id: "TEXT",
    region: "TEXT",
    namespace: "TEXT",
    name: "TEXT",
    dimensions: "TEXT",
    first_ms: "INTEGER",
    last_ms: "INTEGER",
    count: "REAL",
    sum: "REAL",
  },
  `ON CONFLICT (id) DO UPDATE SET first_ms = LEAST(meter_series.first_ms, excluded.first_ms),
     last_ms = GREATEST(meter_series.last_ms, excluded.last_ms),
     count = meter_series.count + excluded.count, sum = meter_series.sum + excluded.sum`,
);

const POINT_COLUMNS = {
  series_id: "TEXT",
  start_ms: "INTEGER",
  period_ms: "INTEGER",
  unit: "TEXT",
  count: "REAL",
  sum: "REAL",
  min: "REAL",
  max: "REAL",
  histogram: "TEXT",
} as const;
const ON_SAME_POINT = "ON CONFLICT (series_id, start_ms, period_ms, unit) DO UPDATE SET";

export const ADD_POINTS = bulkInsert<PointRow>(
  "meter_points",
  POINT_COLUMNS,
  `${ON_SAME_POINT} count = meter_points.count + excluded.count, sum = meter_points.sum + excluded.sum,
     min = LEAST(meter_points.min, excluded.min), max = GREATEST(meter_points.max, excluded.max),
     histogram = meter_points.histogram || excluded.histogram`,
);

export const REPLACE_POINTS = bulkInsert<PointRow>(
  "meter_points",
  POINT_COLUMNS,
  `${ON_SAME_POINT} count = excluded.count, sum = excluded.sum, min = excluded.min, max = excluded.max,
     histogram = excluded.histogram`,
);

export function dimensionsKey(dimensions: Dimensions): string {
  return JSON.stringify(Object.fromEntries(Object.entries(dimensions).sort(([a], [b]) => (a < b ? -1 : 1))));
}

/**
 * The end of the last dimension's value, mostly a resource's name, and then a digest. So the series of one resource share
 * a page of each index. By digest alone, every series of a large store would cost a page of its own to write.
 */
export function seriesId({ region, namespace, name, dimensions }: Series): string {
  const place = /[\w-]*$/.exec(dimensions.slice(-18, -2))?.[0];
  return place + hash("sha256", JSON.stringify([region, namespace, name, dimensions]), "base64url").slice(0, 20);
}

/** Points on their way to the tables. */
export class PointBatch {
  readonly #series = new Map<string, SeriesRow>();
  readonly #points = new Map<string, PointRow>();

  add(series: Series, point: Point, firstMs = point.start_ms): void {
    const id = seriesId(series);
    // Objects are spelled out here, because V8 takes microseconds to add a property to a spread one.
    const { region, namespace, name, dimensions } = series;
    const { start_ms, period_ms, unit, count, sum, min, max, histogram } = point;
    let row = this.#series.get(id);
    if (!row) {
      row = { id, region, namespace, name, dimensions, first_ms: firstMs, last_ms: 0, count: 0, sum: 0 };
      this.#series.set(id, row);
    }
    row.first_ms = Math.min(row.first_ms, firstMs);
    row.last_ms = Math.max(row.last_ms, start_ms);
    row.count += count;
    row.sum += sum;

    const key = `${id} ${start_ms} ${period_ms} ${unit}`;
    const held = this.#points.get(key);
    if (!held) {
      this.#points.set(key, { series_id: id, start_ms, period_ms, unit, count, sum, min, max, histogram });
      return;
    }
    held.count += count;
    held.sum += sum;
    held.min = Math.min(held.min, min);
    held.max = Math.max(held.max, max);
    held.histogram += histogram;
  }

  async store(tx: Tx, statement = ADD_POINTS): Promise<void> {
    // The series' rows lock their points. One order on every node, so that their writes cannot deadlock.
    const series = [...this.#series.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
    await tx.runBulk(ADD_SERIES, series);
    await tx.runBulk(statement, [...this.#points.values()]);
  }
}
