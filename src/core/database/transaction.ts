import type { Log } from "../log.ts";
import type { BulkStatement, Sql, SqlValue, Tx } from "./types.ts";

type Eventually<T> = T | Promise<T>;

/** What a transaction needs from its database. */
export interface Connection {
  all(sql: Sql, values: SqlValue[]): Eventually<unknown[]>;
  run(sql: Sql, values: SqlValue[]): Eventually<number>;
  runBulk<Row>(statement: BulkStatement<Row>, rows: readonly Row[]): Eventually<void>;
  lock(name: string): Eventually<void>;
}

export class Restart extends Error {
  readonly prepare: () => Promise<unknown>;

  constructor(prepare: () => Promise<unknown>) {
    super("The transaction must start again");
    this.prepare = prepare;
  }
}

export function usedInsideBody(): Error {
  return new Error("The database was used inside a transaction's body. Use that transaction instead.");
}

/** The rules that are the same on both databases. */
export class Transaction implements Tx {
  usesReserve = false;
  /** From `shareCommit`. */
  readonly followers: (() => void)[] = [];
  readonly #connection: Connection;
  readonly #callbacks: (() => void)[] = [];
  #ended = false;
  // PostgreSQL aborts a transaction at any SQL error, even a caught one, and SQLite does at some. So we always do.
  #failure: unknown;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  all<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row[]> {
    return this.#attempt(() => this.#connection.all(sql, values)) as Promise<Row[]>;
  }

  async get<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row | undefined> {
    return (await this.all<Row>(sql, ...values))[0];
  }

  run(sql: Sql, ...values: SqlValue[]): Promise<number> {
    return this.#attempt(() => this.#connection.run(sql, values));
  }

  runBulk<Row>(statement: BulkStatement<Row>, rows: readonly Row[]): Promise<void> {
    return this.#attempt(() => (rows.length > 0 ? this.#connection.runBulk(statement, rows) : undefined));
  }

  lock(name: string): Promise<void> {
    return this.#attempt(() => this.#connection.lock(name));
  }

  async savepoint<T>(body: () => Promise<T>): Promise<T> {
    await this.run("SAVEPOINT part");
    const [callbackCount, followerCount] = [this.#callbacks.length, this.followers.length];
    try {
      const result = await body();
      await this.run("RELEASE part");
      return result;
    } catch (error) {
      if (this.#failure instanceof Restart) throw this.#failure;
      this.#failure = undefined;
      this.#callbacks.length = callbackCount;
      this.followers.length = followerCount;
      await this.run("ROLLBACK TO part");
      await this.run("RELEASE part");
      throw error;
    }
  }

  useReserve(): void {
    this.usesReserve = true;
  }

  afterCommit(callback: () => void): void {
    this.#checkUsable();
    this.#callbacks.push(callback);
  }

  shareCommit(begin: () => void): void {
    this.followers.push(begin);
  }

  restartAfter(prepare: () => Promise<unknown>): never {
    this.#failure = new Restart(prepare);
    throw this.#failure;
  }

  /** Ends the body's use of this transaction. Returns the failure that forbids a commit, if there was one. */
  end(): unknown {
    this.#ended = true;
    return this.#failure;
  }

  committed(log: Log): void {
    for (const callback of this.#callbacks) {
      try {
        callback();
      } catch (error) {
        log.error("A step after a commit failed", error);
      }
    }
  }

  #checkUsable(): void {
    if (this.#ended) throw new Error("The transaction was used after its body had ended.");
    if (this.#failure !== undefined) throw this.#failure;
  }

  async #attempt<T>(statement: () => Eventually<T>): Promise<T> {
    this.#checkUsable();
    try {
      const result = statement();
      return result instanceof Promise ? await result : result;
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }
}

/** Calls back when no promise callback is left to run: that is, just before control returns to the event loop. */
export function whenMicrotasksEnd(callback: () => void): void {
  void Promise.resolve().then(() => process.nextTick(callback));
}
