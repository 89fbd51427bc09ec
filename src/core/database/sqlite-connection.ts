import type BetterSqlite from "better-sqlite3";
import { GROUP_ROWS } from "./bulk.ts";
import { textFor, toSqlite } from "./dialect.ts";
import type { Connection } from "./transaction.ts";
import type { BulkStatement, Sql, SqlValue } from "./types.ts";

interface Prepared {
  statement: BetterSqlite.Statement;
  /** What each row that it changes adds to the number of rows: 1, 0 or -1. */
  growth: number;
  columnNames?: string[];
}

/** Runs statements on a SQLite handle, preparing each once. */
export class SqliteConnection implements Connection {
  /** Roughly how much the statements have written. The owner sets it back. */
  writtenBytes = 0;
  /** Rows inserted, less rows deleted. The owner sets it back. */
  addedRows = 0;
  readonly #handle: BetterSqlite.Database;
  readonly #statements = new Map<string, Prepared>();

  constructor(handle: BetterSqlite.Database) {
    this.#handle = handle;
  }

  all(sql: Sql, values: SqlValue[]): unknown[] {
    const prepared = this.#prepare(sql);
    prepared.columnNames ??= prepared.statement
      .raw()
      .columns()
      .map(({ name }) => name);
    const { statement, growth, columnNames } = prepared;
    const rows = statement.all(...this.#bind(values)) as unknown[][];
    this.addedRows += growth * rows.length;
    // Making the objects here takes a third less time than having the driver make them.
    return rows.map((fields) => {
      const row: Record<string, unknown> = {};
      for (let index = 0; index < columnNames.length; index++) row[columnNames[index] as string] = fields[index];
      return row;
    });
  }

  run(sql: Sql, values: SqlValue[]): number {
    const { statement, growth } = this.#prepare(sql);
    const { changes } = statement.run(...this.#bind(values));
    this.addedRows += growth * changes;
    return changes;
  }

  runBulk<Row>({ sqlite, sqliteGroup, columns }: BulkStatement<Row>, rows: readonly Row[]): void {
    for (let next = 0; next < rows.length; ) {
      const group = rows.length - next >= GROUP_ROWS ? sqliteGroup : undefined;
      const values: SqlValue[] = [];
      for (const end = next + (group ? GROUP_ROWS : 1); next < end; next++) {
        for (const column of columns) values.push((rows[next] as Row)[column] as SqlValue);
      }
      this.run(group ?? sqlite, values);
    }
  }

  lock(): void {
    // The one writer already excludes all others.
  }

  #prepare(sql: Sql): Prepared {
    const text = textFor("sqlite", sql);
    let prepared = this.#statements.get(text);
    if (!prepared) {
      const growth = /\bINSERT\b/.test(text) ? 1 : /\bDELETE FROM\b/.test(text) ? -1 : 0;
      prepared = { statement: this.#handle.prepare(toSqlite(text)), growth };
      this.#statements.set(text, prepared);
    }
    return prepared;
  }

  #bind(values: SqlValue[]): SqlValue[] {
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (typeof value === "string" || value instanceof Uint8Array) this.writtenBytes += value.length;
      else if (Array.isArray(value)) values[index] = JSON.stringify(value);
    }
    return values;
  }
}
