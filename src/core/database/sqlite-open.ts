import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type BetterSqlite from "better-sqlite3";
import type { Activity } from "../coordination/activity.ts";
import { codeOf, MillraceError, messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { Health } from "../machine/health.ts";
import { KIB, MIB } from "../values/sizes.ts";
import { SqliteDatabase } from "./sqlite.ts";
import { Disk } from "./sqlite-disk.ts";
import { LOCKED_CODES, lockFolder } from "./sqlite-lock.ts";
import { freeBytesIn, RESERVE_FILE } from "./sqlite-space.ts";

export const DATABASE_FILE = "millrace.db";
/** See `sqlite-files.ts`. */
export const FILES_FOLDER = "millrace.files";
/** A backup has this name until it is whole. */
export const PARTIAL_FILE = `${DATABASE_FILE}.partial`;
/** The size of the log at which its pages are copied into the database. */
const CHECKPOINT_BYTES = 32_000 * KIB;
const require = createRequire(import.meta.url);

export function loadSqlite(): typeof BetterSqlite {
  const { version } = require("better-sqlite3/package.json") as { version: string };
  if (Number.parseInt(version, 10) >= 13 && Number.parseInt(process.versions.node, 10) < 22) {
    throw new MillraceError(
      "SQLITE_DRIVER_MISMATCH",
      `better-sqlite3 ${version} crashes on Node ${process.versions.node}. Install better-sqlite3@12, or use Node 22.`,
    );
  }
  return require("better-sqlite3") as typeof BetterSqlite;
}

/** Opens the store in a data folder, or in memory: empty, or as a copy of the bytes from `serialize`. */
export async function openSqlite(
  dataDir: string | Buffer | undefined,
  activity: Activity,
  log: Log,
): Promise<SqliteDatabase> {
  const Sqlite = loadSqlite();
  const health = new Health(log);
  if (typeof dataDir !== "string") return new SqliteDatabase(new Sqlite(dataDir ?? ":memory:"), activity, log, health);

  let unlock: (() => void) | undefined;
  let handle: BetterSqlite.Database | undefined;
  try {
    refusePartialBackup(dataDir);
    prepareFolder(dataDir);
    unlock = await lockFolder(Sqlite, dataDir);
    // Opening the store takes some room.
    if (freeBytesIn(dataDir) < MIB) rmSync(join(dataDir, RESERVE_FILE), { force: true });
    // SQLite gives its WAL the mode of the database file.
    writeFileSync(join(dataDir, DATABASE_FILE), "", { flag: "a", mode: 0o600 });
    handle = new Sqlite(join(dataDir, DATABASE_FILE));
    // This is settled when a store is made. So is the size of its pages, which was 8 KiB in 0.1.0.
    if (handle.pragma("page_count", { simple: true }) === 0) handle.exec("PRAGMA auto_vacuum = INCREMENTAL");
    const pageBytes = handle.pragma("page_size", { simple: true }) as number;
    handle.exec(`
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = NORMAL; -- Disk adds the flush after each commit.
      PRAGMA fullfsync = ON; -- On macOS a plain flush stops at the drive's cache.
      PRAGMA temp_store = MEMORY;
      PRAGMA cache_size = -8000; -- In KiB. Most writes append, and twice as much only made them slower.
      PRAGMA wal_autocheckpoint = ${CHECKPOINT_BYTES / pageBytes};
      PRAGMA journal_size_limit = 67108864;`);
    return new SqliteDatabase(handle, activity, log, health, new Disk(handle, health, log, unlock));
  } catch (error) {
    handle?.close();
    unlock?.();
    throw error instanceof MillraceError ? error : explain(dataDir, error);
  }
}

function refusePartialBackup(dataDir: string): void {
  if (!existsSync(join(dataDir, PARTIAL_FILE)) || existsSync(join(dataDir, DATABASE_FILE))) return;
  throw new MillraceError(
    "BACKUP_UNFINISHED",
    `Cannot use the data folder ${dataDir}: it holds a backup that was not finished. Use another backup, or take this one again.`,
  );
}

export function prepareFolder(dataDir: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  // A folder that holds other files is the user's own: hiding it from git or from other people is not ours to do.
  if (readdirSync(dataDir).length > 0) return;
  writeFileSync(join(dataDir, ".gitignore"), "*\n");
  try {
    chmodSync(dataDir, 0o700);
  } catch (error) {
    // A mounted volume may belong to someone else. The database file is private all the same.
    if (codeOf(error) !== "EPERM") throw error;
  }
}

function explain(dataDir: string, cause: unknown): MillraceError {
  const refusal = (code: string, text: string): MillraceError =>
    new MillraceError(code, `Cannot use the data folder ${dataDir}: ${text}`, { cause });
  if (LOCKED_CODES.has(codeOf(cause) ?? "")) {
    return refusal(
      "DATA_DIR_LOCKED",
      "another Millrace has it open. Stop that one, reach it with --endpoint, or pass a different --data and --port.",
    );
  }
  switch (codeOf(cause)) {
    case "ENOSPC":
    case "SQLITE_FULL":
    case "SQLITE_IOERR_SHMSIZE":
      return refusal("DISK_FULL", "its disk is full. Make some room, or pass a different --data.");
    case "SQLITE_NOTADB":
    case "SQLITE_CORRUPT":
      return refusal("DATA_DAMAGED", `${messageOf(cause)}. Restore a backup, or pass a different --data.`);
    default:
      return refusal("DATA_DIR_UNWRITABLE", `${messageOf(cause)}. Make it writable, or pass a different --data.`);
  }
}
