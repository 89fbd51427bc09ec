import { decodeToken, encodeToken, type Page } from "../../../core/aws/paging.ts";
import type { Core } from "../../../core/service.ts";
import { type SizedRow, withinSlice } from "../../../core/time/slices.ts";
import { invalidParameter } from "../errors.ts";
import { EVERYTHING, viewMessage } from "../message-view.ts";
import type { PeekedMessage } from "../port.ts";
import type { Queue } from "../queue.ts";
import { completeDrafts } from "./drafts.ts";
import { DELAYED, idsOf, MESSAGE_COLUMNS, type MessageRow, traceOf } from "./rows.ts";

// Each lane reads on from a position in its index, so a page costs the same anywhere in a backlog. Only the keys of
// hidden messages are sorted anew.
const AFTER = "(sent_ms, id) > (?, ?) ORDER BY sent_ms, id LIMIT ?";
const PARTS = ["state = 0 AND lane = 0", "state = 0 AND lane = 1", "state = 0 AND lane = 2", "state <> 0"].map(
  (among) =>
    `SELECT id, sent_ms, octet_length(body) AS bytes FROM sqs_messages WHERE store_id = ? AND ${among} AND ${AFTER}`,
);

/** A page of a queue's messages in the order of sending. It changes nothing. */
export async function peekMessages(
  { db, clock, registry }: Core,
  queue: Queue,
  size: number,
  token: string | undefined,
): Promise<Page<PeekedMessage>> {
  const nowMs = clock.nowMs();
  const start: [number, number] = [nowMs - queue.retentionMs, Number.MAX_SAFE_INTEGER];
  const after = decodeToken(token, start, () => invalidParameter("Invalid NextToken value."));
  const keys: (MessageRow & SizedRow)[] = [];
  for (const sql of PARTS) keys.push(...(await db.all<MessageRow & SizedRow>(sql, queue.storeId, ...after, size + 1)));
  const page = withinSlice(keys.sort((a, b) => a.sent_ms - b.sent_ms || a.id - b.id).slice(0, size));
  const rows = await db.all<MessageRow & { visible_ms: number }>(
    `SELECT ${MESSAGE_COLUMNS}, state, visible_ms FROM sqs_messages WHERE id = ANY(?) AND store_id + 0 = ?
     ORDER BY sent_ms, id`,
    idsOf(page),
    queue.storeId,
  );
  await completeDrafts(registry, rows);
  const last = page.at(-1);
  return {
    items: rows.map((row) => {
      const traced = { message: viewMessage(row, EVERYTHING), trace: traceOf(row) };
      if (row.visible_ms <= nowMs) return { ...traced, state: "visible" };
      return { ...traced, state: row.state === DELAYED ? "delayed" : "in-flight", visibleAtMs: row.visible_ms };
    }),
    nextToken: last && keys.length > page.length ? encodeToken([last.sent_ms, last.id]) : undefined,
  };
}
