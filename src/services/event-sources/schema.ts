import type { Migration } from "../../core/database/migrations.ts";

export const migrations: Migration[] = [
  [
    `CREATE TABLE event_source_mappings (
      uuid TEXT PRIMARY KEY,
      region TEXT NOT NULL,
      source_arn TEXT NOT NULL,
      function_arn TEXT NOT NULL,
      enabled INTEGER NOT NULL,
      modified_ms INTEGER NOT NULL,
      revision INTEGER NOT NULL,
      settings TEXT NOT NULL,
      start TEXT,
      last_result TEXT,
      UNIQUE (source_arn, function_arn)
    )`,
    "CREATE INDEX event_source_mappings_by_region ON event_source_mappings (region, uuid)",
    // Every feed of a stream keeps its progress in these two, a pipe too. `uuid` is the feed's ID.
    `CREATE TABLE event_source_checkpoints (
      uuid TEXT NOT NULL,
      stream_id INTEGER NOT NULL,
      shard INTEGER NOT NULL,
      at_ms INTEGER NOT NULL,
      seq INTEGER NOT NULL,
      PRIMARY KEY (uuid, stream_id, shard)
    ) WITHOUT ROWID`,
    `CREATE TABLE event_source_setbacks (
      uuid TEXT NOT NULL,
      stream_id INTEGER NOT NULL,
      shard INTEGER NOT NULL,
      last_seq INTEGER NOT NULL,
      document TEXT NOT NULL,
      PRIMARY KEY (uuid, stream_id, shard, last_seq)
    )`,
  ],
  ["ALTER TABLE event_source_checkpoints ADD COLUMN details TEXT"],
];
