// Group commit on one SQLite connection.
//
// All waiting bodies run in turn, each in a savepoint of one transaction, so that they share one flush. A batch runs
// without returning to the event loop: a body that waits for anything but SQL is failed. Hence no other code ever runs
// while the transaction is open, reads outside it see only committed rows, and any call made meanwhile is a nested one,
// unless it comes from `tx.shareCommit`.

import type BetterSqlite from "better-sqlite3";
import type { Activity } from "../coordination/activity.ts";
import type { Log } from "../log.ts";
import type { Health, Outage } from "../machine/health.ts";
import { runGuarded } from "../time/timers.ts";
import { SqliteConnection } from "./sqlite-connection.ts";
import { type Disk, isDiskFault } from "./sqlite-disk.ts";
import { Gathering } from "./sqlite-gathering.ts";
import { Restart, Transaction, usedInsideBody, whenMicrotasksEnd } from "./transaction.ts";
import type { Body, Database, Sql, SqlValue, Tx } from "./types.ts";

const BATCH_MS = 5;
const BATCH_BYTES = 4 * 1024 * 1024;

interface Member {
  body: Body<unknown>;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

type Outcome = { member: Member; tx: Transaction; result: unknown } | { member: Member; error: unknown };

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly #handle: BetterSqlite.Database;
  readonly #connection: SqliteConnection;
  readonly #activity: Activity;
  readonly #log: Log;
  readonly #health: Health;
  readonly #disk: Disk | undefined;
  readonly #waiting: Member[] = [];
  readonly #gathering = new Gathering();
  #scheduled = false;
  #abandonBody: ((error: Error) => void) | undefined;
  #inBatch = false;
  #takesFollowers = false;
  #isRerun = false;

  constructor(handle: BetterSqlite.Database, activity: Activity, log: Log, health: Health, disk?: Disk) {
    this.#health = health;
    this.#handle = handle;
    this.#connection = new SqliteConnection(handle);
    this.#activity = activity;
    this.#log = log;
    this.#disk = disk;
  }

  get outage(): Outage | undefined {
    return this.#health.outage;
  }

  async all<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row[]> {
    if (this.#inBatch) throw usedInsideBody();
    return this.#connection.all(sql, values) as Row[];
  }

  async get<Row>(sql: Sql, ...values: SqlValue[]): Promise<Row | undefined> {
    return (await this.all<Row>(sql, ...values))[0];
  }

  transact<T>(body: Body<T>, outer?: Tx): Promise<T> {
    if (outer) return body(outer);
    if (this.#inBatch && !this.#takesFollowers) return Promise.reject(usedInsideBody());
    return new Promise((resolve, reject) => this.#enqueue({ body, resolve: resolve as Member["resolve"], reject }));
  }

  countSharer(): void {
    // One that joins the running batch says nothing about the next.
    if (!this.#inBatch) this.#gathering.join();
  }

  serialize(): Buffer {
    if (this.#inBatch) throw usedInsideBody();
    return this.#handle.serialize();
  }

  checkHealth(): Promise<Outage | undefined> {
    // It writes a page, but changes no row and so costs no flush.
    const probe = this.transact((tx) => tx.run("PRAGMA user_version = 0"));
    return this.#health.check(probe.then(() => (this.#disk ? this.#disk.confirmHealth() : this.#health.recover())));
  }

  async close(): Promise<void> {
    if (this.#inBatch) await new Promise(setImmediate);
    this.#closeFiles();
  }

  #closeFiles(): void {
    if (!this.#handle.open) return;
    if (this.#disk) this.#disk.close(() => this.#handle.close());
    else this.#handle.close();
  }

  #enqueue(member: Member): void {
    this.#waiting.push(member);
    this.countSharer();
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.#activity.enter();
    this.#gathering.whenComplete(() => void this.#runBatch());
  }

  async #runBatch(): Promise<void> {
    let outcomes: Outcome[] = [];
    this.#inBatch = true;
    this.#watchForWaits();
    try {
      this.#disk?.beforeBatch();
      await this.#runMembers(outcomes);
      this.#connection.run("COMMIT", []);
      this.#gathering.lastFlushMs = this.#disk?.flush(this.#connection.writtenBytes) ?? 0;
      this.#isRerun = false;
    } catch (error) {
      outcomes = this.#undo(outcomes, error);
    }
    this.#inBatch = false;
    this.#scheduled = false;
    this.#waiting.splice(0, outcomes.length);
    for (const outcome of outcomes) this.#settle(outcome);
    if (this.#waiting.length > 0) this.#schedule();
    this.#activity.leave();
  }

  /** Gives the outcomes of a batch that failed as a whole, or none if it is to run again. */
  #undo(outcomes: Outcome[], cause: unknown): Outcome[] {
    if (this.#handle.open && this.#handle.inTransaction) this.#connection.run("ROLLBACK", []);
    // What was not flushed must not be read either.
    if (this.#disk?.hasFailedFlush) this.#closeFiles();
    this.#isRerun = !this.#isRerun && this.#disk?.makeRoomAfter(cause) === true;
    if (this.#isRerun) return [];
    const error = this.#disk?.explain(cause) ?? cause;
    // With no outcome the transaction could not even begin, and would not for the others either.
    const members = outcomes.length > 0 ? outcomes.map(({ member }) => member) : this.#waiting;
    return members.map((member) => ({ member, error }));
  }

  async #runMembers(outcomes: Outcome[]): Promise<void> {
    const connection = this.#connection;
    const deadline = performance.now() + BATCH_MS;
    connection.writtenBytes = 0;
    connection.run("BEGIN IMMEDIATE", []);
    for (const member of this.#waiting) {
      // A savepoint copies every page that changes to memory, which a migration or a large write cannot afford. The first
      // member needs none: rolling back the transaction undoes nobody else's work.
      const alone = outcomes.length === 0;
      if (!alone) connection.run("SAVEPOINT member", []);
      const outcome = await this.#runBody(member);
      outcomes.push(outcome);
      if ("error" in outcome) {
        // Some errors end the whole transaction. The next member would then commit by itself.
        if (!this.#handle.inTransaction || isDiskFault(outcome.error)) throw outcome.error;
        connection.run(alone ? "ROLLBACK" : "ROLLBACK TO member", []);
        if (alone) connection.run("BEGIN IMMEDIATE", []);
      }
      if (!alone) connection.run("RELEASE member", []);
      if ("tx" in outcome) this.#takeFollowers(outcome.tx);
      if (connection.writtenBytes > BATCH_BYTES || performance.now() > deadline) return;
    }
  }

  async #runBody(member: Member): Promise<Outcome> {
    const connection = this.#connection;
    const tx = new Transaction(connection);
    const bytesBefore = connection.writtenBytes;
    connection.addedRows = 0;
    try {
      const result = await new Promise((resolve, reject) => {
        this.#abandonBody = reject;
        member.body(tx).then(resolve, reject);
      });
      const written = { bytes: connection.writtenBytes - bytesBefore, rows: connection.addedRows };
      const error = tx.end() ?? (tx.usesReserve ? undefined : this.#disk?.refusalOf(written));
      return error === undefined ? { member, tx, result } : { member, error };
    } catch (error) {
      const failure = tx.end();
      return { member, error: failure instanceof Restart || isDiskFault(failure) ? failure : error };
    }
  }

  #takeFollowers({ followers }: Transaction): void {
    this.#takesFollowers = true;
    for (const begin of followers) runGuarded(this.#log, "share a commit", begin);
    this.#takesFollowers = false;
  }

  #watchForWaits(): void {
    whenMicrotasksEnd(() => {
      if (!this.#inBatch) return;
      this.#abandonBody?.(new Error("A transaction's body waited for something other than its own statements."));
      this.#watchForWaits();
    });
  }

  #settle(outcome: Outcome): void {
    const { member } = outcome;
    if (!("error" in outcome)) {
      outcome.tx.committed(this.#log);
      member.resolve(outcome.result);
    } else if (outcome.error instanceof Restart) {
      this.#activity.track(outcome.error.prepare()).then(() => this.#enqueue(member), member.reject);
    } else {
      member.reject(outcome.error);
    }
  }
}
