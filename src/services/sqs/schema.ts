import { bulkUpdate } from "../../core/database/bulk.ts";
import type { Migration } from "../../core/database/migrations.ts";
import type { Tx } from "../../core/database/types.ts";

export const migrations: Migration[] = [
  [
    // A store holds one queue's messages. A purge gives the queue a new one, so it takes no longer behind a backlog.
    // The row is also the lock of a FIFO queue.
    "CREATE TABLE sqs_stores (id SERIAL PRIMARY KEY, last_sequence INTEGER NOT NULL)",

    // `id` is that of the queue's first store. `attributes` is a JSON object of AWS's names and texts.
    `CREATE TABLE sqs_queues (
      arn TEXT PRIMARY KEY,
      id INTEGER NOT NULL,
      store_id INTEGER NOT NULL,
      attributes TEXT NOT NULL,
      dead_letter_arn TEXT,
      created_ms INTEGER NOT NULL,
      modified_ms INTEGER NOT NULL
    ) WITHOUT ROWID`,
    "CREATE INDEX sqs_queues_by_dead_letter ON sqs_queues (dead_letter_arn, arn) WHERE dead_letter_arn IS NOT NULL",

    // `messages/rows.ts` explains states and lanes. A message without a group is in exactly one index at a time.
    `CREATE TABLE sqs_messages (
      id ROWID PRIMARY KEY,
      store_id INTEGER NOT NULL,
      state INTEGER NOT NULL,
      lane INTEGER NOT NULL,
      sent_ms INTEGER NOT NULL,
      visible_ms INTEGER NOT NULL,
      receive_count INTEGER NOT NULL,
      first_received_ms INTEGER NOT NULL,
      group_id TEXT,
      message_id TEXT NOT NULL,
      md5 TEXT NOT NULL,
      extras TEXT,
      body TEXT NOT NULL
    )`,
    "CREATE INDEX sqs_messages_visible ON sqs_messages (store_id, lane, sent_ms, id) WHERE state = 0",
    "CREATE INDEX sqs_messages_hidden ON sqs_messages (store_id, state, visible_ms, sent_ms) WHERE state <> 0",
    // "+ 0" hides a condition from every other index. So a query has only one to choose from, and a plan that PostgreSQL
    // made while the table was empty is still right behind a backlog.
    `CREATE INDEX sqs_messages_in_order ON sqs_messages (store_id, group_id, id)
      WHERE group_id IS NOT NULL AND lane + 0 <> 1`,
    `CREATE INDEX sqs_messages_open_groups ON sqs_messages (store_id, visible_ms, receive_count, id)
      WHERE group_id IS NOT NULL AND lane + 0 = 0 AND state + 0 = 0`,
    "CREATE INDEX sqs_messages_by_tenant ON sqs_messages (store_id, group_id, id) WHERE lane + 0 = 1 AND state + 0 = 0",

    // Messages by state. A store's counts are the sums over its slots, which keep writers off each other's rows.
    `CREATE TABLE sqs_counts (
      store_id INTEGER NOT NULL,
      slot INTEGER NOT NULL,
      visible INTEGER NOT NULL,
      delayed INTEGER NOT NULL,
      in_flight INTEGER NOT NULL,
      changed_ms INTEGER NOT NULL,
      PRIMARY KEY (store_id, slot)
    ) WITHOUT ROWID`,

    // What a FIFO queue remembers for five minutes: deduplication ids and receive attempts.
    `CREATE TABLE sqs_memos (
      store_id INTEGER NOT NULL,
      key TEXT NOT NULL,
      expires_ms INTEGER NOT NULL,
      value TEXT NOT NULL,
      PRIMARY KEY (store_id, key)
    ) WITHOUT ROWID`,
    // The condition is always true. It keeps look-ups by key off this index.
    "CREATE INDEX sqs_memos_by_expiry ON sqs_memos (store_id, expires_ms) WHERE expires_ms > 0",

    `CREATE TABLE sqs_move_tasks (
      id SERIAL PRIMARY KEY,
      task_id TEXT NOT NULL UNIQUE,
      source_arn TEXT NOT NULL,
      destination_arn TEXT,
      per_second INTEGER,
      status TEXT NOT NULL,
      failure TEXT,
      moved INTEGER NOT NULL,
      to_move INTEGER NOT NULL,
      started_ms INTEGER NOT NULL
    )`,
    "CREATE INDEX sqs_move_tasks_by_source ON sqs_move_tasks (source_arn, id)",
  ],
  [
    `UPDATE sqs_messages SET extras = replace(extras, '"traceHeader":', '"trace":') WHERE extras LIKE '%"traceHeader":%'`,
  ],
  ["ALTER TABLE sqs_messages ADD COLUMN trace TEXT", copyTraces],
];

/** Not in SQL, as PostgreSQL's JSON functions refuse text with a NUL. */
async function copyTraces(tx: Tx): Promise<void> {
  const select = `SELECT id, extras FROM sqs_messages WHERE id > ? AND extras LIKE '%"trace":%' ORDER BY id LIMIT 100`;
  const update = bulkUpdate<{ id: number; trace: string | null }>("sqs_messages", { id: "INTEGER", trace: "TEXT" }, [
    "id",
  ]);
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const rows: { id: number; extras: string }[] = await tx.all(select, afterId);
    await tx.runBulk(
      update,
      rows.map(({ id, extras }) => ({ id, trace: JSON.parse(extras).trace ?? null })),
    );
    afterId = rows.at(-1)?.id;
  }
}
