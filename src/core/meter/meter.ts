import type { Database } from "../database/types.ts";
import type { Log } from "../log.ts";
import { type Clock, MINUTE_MS } from "../time/clock.ts";
import { type Dimensions, dimensionsKey, PointBatch } from "./points.ts";
import { Statistics } from "./statistics.ts";

export { type Dimensions, dimensionsKey };

const FLUSH_MS = 5000;
/** Also what one transaction stores, so that a flush holds up other writes only briefly. */
const MAX_BUCKETS = 1000;

/** The namespace of billable usage. Its one dimension is `Resource`, an ARN. The names are in `usage.ts`. */
export const USAGE_NAMESPACE = "Millrace/Usage";

/** The metrics of one resource. Cheap to make and to use: keep one with the cached resource. */
export interface MeterScope {
  /** Adds a sample, once or so many `times`, to the minute of `atMs`, which defaults to now. Call it after the commit. */
  add(name: string, value: number, atMs?: number, times?: number): void;
  /** Tells those who watch for traffic of a change that no sample counts. */
  touch(): void;
}

/** Each dimension set is a `dimensionsKey`. */
type Traffic = [region: string, namespace: string, dimensionSets: readonly string[], startMs: number];

interface Source {
  region: string;
  namespace: string;
  dimensionSets: string[];
}

/** One scope's samples in one minute. */
interface Bucket {
  source: Source;
  startMs: number;
  /** The time of the sample that opened it. */
  firstMs: number;
  statistics: Map<string, Statistics>;
  flushed: boolean;
}

/** Counts in memory and writes every few seconds. A crash loses those seconds of counts, and nothing else. */
export class Meter {
  readonly #db: Database;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #buckets = new Map<string, Bucket>();
  readonly #listeners: ((...traffic: Traffic) => void)[] = [];
  #onFirstSample: (() => Promise<unknown>) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> = Promise.resolve();

  /** `onFirstSample` starts what looks after the points, which a server that counts nothing need not load. */
  constructor(db: Database, clock: Clock, log: Log, onFirstSample: () => Promise<unknown>) {
    this.#db = db;
    this.#clock = clock;
    this.#log = log;
    this.#onFirstSample = onFirstSample;
  }

  /** Each sample counts under every one of the dimension sets, as CloudWatch sums nothing across sets. */
  scope(region: string, namespace: string, ...dimensions: Dimensions[]): MeterScope {
    const source = { region, namespace, dimensionSets: dimensions.map(dimensionsKey) };
    let bucket: Bucket | undefined;
    const bucketAt = (atMs: number): Bucket => {
      const startMs = Math.floor(atMs / MINUTE_MS) * MINUTE_MS;
      if (!bucket || bucket.flushed || bucket.startMs !== startMs) bucket = this.#bucket(source, startMs, atMs);
      return bucket;
    };
    return {
      touch: () => void bucketAt(this.#clock.nowMs()),
      add: (name, value, atMs = this.#clock.nowMs(), times = 1) => {
        const bucket = bucketAt(atMs);
        let statistics = bucket.statistics.get(name);
        if (!statistics) {
          statistics = new Statistics();
          bucket.statistics.set(name, statistics);
        }
        statistics.add(value, times);
      },
    };
  }

  /** Billable usage of a resource. */
  usage(region: string, arn: string): MeterScope {
    return this.scope(region, USAGE_NAMESPACE, { Resource: arn });
  }

  /**
   * Tells of traffic on this node: once for each scope, minute and flush, and at once for what is not yet flushed. The
   * listener runs inside `add`, so it must only take note.
   */
  watch(listener: (...traffic: Traffic) => void): void {
    this.#listeners.push(listener);
    for (const { source, startMs } of this.#buckets.values()) {
      listener(source.region, source.namespace, source.dimensionSets, startMs);
    }
  }

  /** For points that were stored without a scope. */
  announce(...traffic: Traffic): void {
    for (const listener of this.#listeners) listener(...traffic);
  }

  /** Writes what was counted so far. Readers of the points call it first. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const buckets = [...this.#buckets.values()];
    this.#buckets.clear();
    for (const bucket of buckets) bucket.flushed = true;
    while (buckets.length > 0) {
      const slice = buckets.splice(-MAX_BUCKETS);
      this.#flushing = this.#flushing
        .then(() => this.#store(slice))
        .catch((error) => this.#log.error("Cannot store metrics", error));
    }
    return this.#flushing;
  }

  #bucket(source: Source, startMs: number, atMs: number): Bucket {
    const { region, namespace, dimensionSets } = source;
    const key = `${region} ${startMs} ${namespace} ${dimensionSets}`;
    let bucket = this.#buckets.get(key);
    if (bucket) return bucket;
    bucket = { source, startMs, firstMs: Math.floor(atMs), statistics: new Map(), flushed: false };
    this.#buckets.set(key, bucket);
    if (this.#buckets.size === 20 * MAX_BUCKETS) setImmediate(() => void this.flush());
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref();
    this.announce(region, namespace, dimensionSets, startMs);
    this.#onFirstSample?.().catch((error) => this.#log.debug(`Cannot start the upkeep of metrics: ${error}`));
    this.#onFirstSample = undefined;
    return bucket;
  }

  async #store(buckets: readonly Bucket[]): Promise<void> {
    const batch = new PointBatch();
    for (const { source, startMs, firstMs, statistics } of buckets) {
      const { region, namespace, dimensionSets } = source;
      for (const [name, samples] of statistics) {
        const { count, sum, min, max } = samples;
        // Nothing asks for percentiles of usage.
        const histogram = namespace === USAGE_NAMESPACE ? "" : samples.summary().histogram;
        const point = { start_ms: startMs, period_ms: MINUTE_MS, unit: "", count, sum, min, max, histogram };
        for (const dimensions of dimensionSets) batch.add({ region, namespace, name, dimensions }, point, firstMs);
      }
    }
    await this.#db.transact((tx) => batch.store(tx));
  }
}
