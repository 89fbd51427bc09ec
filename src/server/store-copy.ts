// Copies of a SQLite store: to a backup, and to PostgreSQL.
import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Store } from "../core/config.ts";
import { Activity } from "../core/coordination/activity.ts";
import { bulkInsert } from "../core/database/bulk.ts";
import { migrate, tablesOf } from "../core/database/migrations.ts";
import { ContentFiles } from "../core/database/sqlite-files.ts";
import { DATABASE_FILE, FILES_FOLDER, loadSqlite, PARTIAL_FILE, prepareFolder } from "../core/database/sqlite-open.ts";
import type { Database, SqlValue, Tx } from "../core/database/types.ts";
import { MillraceError, messageOf } from "../core/errors.ts";
import { Log } from "../core/log.ts";
import { COMPONENTS } from "../services/catalog.ts";
import { openDatabase } from "./node.ts";

const SLICE_ROWS = 2000;
const SLICE_BYTES = 16 * 1024 * 1024;
/** They say which processes are running, which is not true of the copy. */
const NOT_COPIED = new Set(["nodes", "leases"]);

type Row = Record<string, SqlValue>;
type Sqlite = import("better-sqlite3").Database;

/** The copy is a data folder of its own, as of one moment. The server may be running. */
export function backUp(dataDir: string, targetDir: string): void {
  const target = join(targetDir, DATABASE_FILE);
  if (existsSync(target))
    throw new MillraceError("BACKUP_EXISTS", `${targetDir} already holds a store. Name a new folder.`);
  const source = openForReading(dataDir);
  const holder = openForReading(dataDir);
  // Under another name until it is whole, so that a copy that was cut off is never taken for a backup.
  const partial = join(targetDir, PARTIAL_FILE);
  try {
    prepareFolder(targetDir);
    writeFileSync(partial, "", { mode: 0o600 });
    // While this read lasts, the server removes no file that the copy could name.
    holder.exec("BEGIN; SELECT 1 FROM sqlite_master");
    // The copy of a store from 0.1.0 can then give freed space back, as a new store does.
    if (source.pragma("auto_vacuum", { simple: true }) === 0) source.pragma("auto_vacuum = INCREMENTAL");
    source.prepare("VACUUM INTO ?").run(partial);
    flush(partial);
    copyFiles(partial, dataDir, targetDir);
    renameSync(partial, target);
    // A name is stored in its folder, and the folder's own name in the one above.
    for (const folder of [targetDir, dirname(resolve(targetDir))]) flush(folder);
  } catch (cause) {
    if (existsSync(partial))
      for (const path of [join(targetDir, FILES_FOLDER), partial]) rmSync(path, { recursive: true, force: true });
    throw new MillraceError("BACKUP_FAILED", `Cannot write the backup to ${targetDir}: ${messageOf(cause)}.`, {
      cause,
    });
  } finally {
    source.close();
    holder.close();
  }
}

/** Those that the copied database names. */
function copyFiles(database: string, dataDir: string, targetDir: string): void {
  const copy = new (loadSqlite())(database, { readonly: true });
  let ids: string[];
  try {
    ids = filesOf(copy, dataDir).map(({ id }) => id);
  } finally {
    copy.close();
  }
  if (ids.length === 0) return;
  const to = join(targetDir, FILES_FOLDER);
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const id of ids) {
    copyFileSync(join(dataDir, FILES_FOLDER, id), join(to, id), constants.COPYFILE_FICLONE);
    flush(join(to, id));
  }
  for (const folder of [to, targetDir]) flush(folder);
}

/** Throws if one is missing, as a copy without it would only seem whole. */
function filesOf(store: Sqlite, dataDir: string): { id: string; insertChunk: string }[] {
  // A store of an earlier version may lack the table.
  const hasTable = store.prepare("SELECT 1 FROM sqlite_master WHERE name = ?");
  const all = COMPONENTS.flatMap(({ files }) => (files && hasTable.get(files.table) ? files : [])).flatMap(
    ({ selectIds, insertChunk }) =>
      store
        .prepare<[], string>(selectIds)
        .pluck()
        .all()
        .map((id) => ({ id, insertChunk })),
  );
  const missing = all.map(({ id }) => join(dataDir, FILES_FOLDER, id)).find((path) => !existsSync(path));
  if (missing) throw new MillraceError("DATA_DAMAGED", `${missing} is missing. Put it back, or delete its object`);
  return all;
}

function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Copies a stopped store into an empty PostgreSQL one, in one transaction. Resolves to the number of rows. */
export async function copyToPostgres(dataDir: string, url: string): Promise<number> {
  const source = openForReading(dataDir);
  const opened: Database[] = [];
  const open = async (store: Store): Promise<Database> => {
    const db = await openDatabase(store, new Activity(), new Log("silent", () => {}));
    opened.push(db);
    await migrate(db, COMPONENTS);
    return db;
  };
  try {
    // Opening the folder locks it: what a server wrote after the copy would be lost.
    await open({ kind: "folder", path: dataDir });
    return await (await open({ kind: "postgres", url })).transact(async (tx) => {
      const tables = tablesOf(COMPONENTS);
      await tx.run("SET LOCAL idle_in_transaction_session_timeout = 0");
      await tx.run(`LOCK TABLE ${tables.join(", ")}`);
      for (const table of tables) {
        if (!(await tx.get(`SELECT 1 FROM ${table} LIMIT 1`))) continue;
        throw new MillraceError(
          "TARGET_NOT_EMPTY",
          "That PostgreSQL database is in use by Millrace already. Name an empty one.",
        );
      }
      let rows = 0;
      for (const table of tables) if (!NOT_COPIED.has(table)) rows += await copyTable(source, tx, table);
      return rows + (await copyFilesAsChunks(source, tx, dataDir));
    });
  } finally {
    source.close();
    for (const db of opened) await db.close();
  }
}

function openForReading(dataDir: string): Sqlite {
  const file = join(dataDir, DATABASE_FILE);
  if (!existsSync(file))
    throw new MillraceError("NO_STORE", `There is no store in ${dataDir}. Name its folder with --data.`);
  return new (loadSqlite())(file, { readonly: true });
}

async function copyFilesAsChunks(source: Sqlite, tx: Tx, dataDir: string): Promise<number> {
  const files = new ContentFiles(dataDir);
  let count = 0;
  for (const { id, insertChunk } of filesOf(source, dataDir)) {
    for (let number = 0; ; number++, count++) {
      const chunk = files.readChunk(id, number);
      if (!chunk) break;
      await tx.run(insertChunk, id, number, chunk);
    }
  }
  return count;
}

async function copyTable(source: Sqlite, tx: Tx, table: string): Promise<number> {
  const columns = source.pragma(`table_info(${table})`) as {
    name: string;
    type: "INTEGER" | "REAL" | "TEXT" | "BLOB";
  }[];
  const insert = bulkInsert<Row>(table, Object.fromEntries(columns.map(({ name, type }) => [name, type])));
  let [slice, bytes, count]: [Row[], number, number] = [[], 0, 0];
  for (const row of source.prepare<[], Row>(`SELECT * FROM ${table}`).iterate()) {
    count++;
    for (const value of Object.values(row)) bytes += typeof value === "number" ? 8 : (value?.length ?? 0);
    if (slice.push(row) < SLICE_ROWS && bytes < SLICE_BYTES) continue;
    await tx.runBulk(insert, slice);
    [slice, bytes] = [[], 0];
  }
  await tx.runBulk(insert, slice);

  // New ids must lie above every id that was ever used, and SQLite remembers those of deleted rows too.
  const identity = await tx.get<{ name: string }>(
    "SELECT attname AS name FROM pg_attribute WHERE attrelid = to_regclass(?) AND attidentity <> ''",
    table,
  );
  if (identity) {
    const sql = `SELECT MAX(IFNULL(MAX(${identity.name}), 0), IFNULL((SELECT seq FROM sqlite_sequence WHERE name = ?), 0)) FROM ${table}`;
    const lastId = source.prepare(sql).pluck().get(table) as number;
    await tx.get("SELECT setval(pg_get_serial_sequence(?, ?), ?, false)", table, identity.name, lastId + 1);
  }
  return count;
}
