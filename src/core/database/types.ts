import type { Outage } from "../machine/health.ts";

/** Booleans are stored as 0 and 1. An array goes with `= ANY(?)` or `<> ALL(?)`. */
export type SqlValue = string | number | null | Uint8Array | readonly string[] | readonly number[];

/**
 * One statement with `?` for each value. It must be a constant: each distinct text is prepared once and kept.
 * See `dialect.ts` for what is translated. Where the databases need different SQL, give both.
 */
export type Sql = string | { sqlite: string; postgres: string };

export type Dialect = "sqlite" | "postgres";

/** A write of many rows. See `bulk.ts`. */
export interface BulkStatement<Row> {
  sqlite: string;
  /** The same for `GROUP_ROWS` rows at once, which SQLite inserts in two thirds of the time. */
  sqliteGroup?: string;
  postgres: string;
  columns: readonly (keyof Row & string)[];
}

/** Reads committed data, or, as part of a transaction, that transaction's own view. */
export interface Reader {
  all<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row[]>;
  get<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row | undefined>;
}

/** Await each call before making the next. Every call throws once the body has ended or a statement has failed. */
export interface Tx extends Reader {
  /** Resolves to the number of rows changed. */
  run(sql: Sql, ...values: SqlValue[]): Promise<number>;
  runBulk<Row>(statement: BulkStatement<Row>, rows: readonly Row[]): Promise<void>;
  /** Excludes other transactions that lock the same name, for what has no row to lock. */
  lock(name: string): Promise<void>;
  /** If `body` throws, its writes and its `afterCommit` calls are undone, and this transaction can go on. */
  savepoint<T>(body: () => Promise<T>): Promise<T>;
  /**
   * Lets this transaction commit on a full disk. Call it where users read or delete, which is their way out. Without it, a
   * transaction commits there only if it is small and inserts no more rows than it deletes.
   */
  useReserve(): void;
  /** The place to change caches, count usage and send signals. */
  afterCommit(callback: () => void): void;
  /**
   * A hint, which only SQLite takes. It calls `begin` when the body has ended, and the transactions that are begun there
   * at once see this one's writes. They share its flush, if the batch has room. `begin` must not read the database.
   */
  shareCommit(begin: () => void): void;
  /** Rolls back, waits for `prepare` outside any transaction, and runs the body again. */
  restartAfter(prepare: () => Promise<unknown>): never;
}

/** A body may await nothing but its `tx`, and must be safe to run again. */
export type Body<T> = (tx: Tx) => Promise<T>;

export interface Database extends Reader {
  readonly dialect: Dialect;
  /** SQLite only: what is known to keep writes from being stored. */
  readonly outage?: Outage | undefined;
  /** Set by `migrate`. Where nodes share the store, a transaction is refused once the store has another version. */
  expectedVersion?: number | undefined;
  /** Resolves once the commit is on disk. With `outer`, the body becomes part of that transaction instead. */
  transact<T>(body: Body<T>, outer?: Tx): Promise<T>;
  /** Tells that another caller has joined a waiting transaction, so that SQLite's batch waits a moment for more. */
  countSharer?(): void;
  /** SQLite only: the bytes of a database file that holds all that is committed. */
  serialize?(): Buffer;
  /** Resolves to what keeps writes from being stored right now, if anything does. */
  checkHealth(): Promise<Outage | undefined>;
  close(): Promise<void>;
}
