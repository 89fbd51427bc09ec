// What a consumer does with a receipt handle: delete the message, or change how long it stays hidden.

import { bulkUpdate } from "../../../core/database/bulk.ts";
import { AwsError } from "../../../core/errors.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import { invalidValue } from "../errors.ts";
import type { Queue } from "../queue.ts";
import { MAX_VISIBILITY_SECONDS } from "../queue-attributes.ts";
import { parseHandle, type Receipt } from "../receipt-handle.ts";
import { lockIfFifo } from "./fifo.ts";
import type { QueueWork } from "./queue-work.ts";
import { removeRows } from "./remove.ts";
import { IN_FLIGHT, type State } from "./rows.ts";

export interface HandleEntry {
  ReceiptHandle: string;
  VisibilityTimeout?: number | undefined;
}

export interface SettleRequest {
  queueArn: string;
  entries: readonly HandleEntry[];
}

/** For each entry, why it failed, if it did. */
export type SettleResult = (AwsError | undefined)[] | AwsError;

interface HeldRow {
  id: number;
  message_id: string;
  state: State;
  visible_ms: number;
  receive_count: number;
  group_id: string | null;
}

const SET_VISIBILITY = bulkUpdate<Pick<HeldRow, "id" | "state" | "visible_ms">>(
  "sqs_messages",
  { id: "INTEGER", state: "INTEGER", visible_ms: "INTEGER" },
  ["id"],
);

// "+ 0" keeps the plan on the primary key.
const IS_IN_FLIGHT = `store_id + 0 = ? AND state + 0 = ${IN_FLIGHT}`;
const DELETE_IN_FLIGHT = {
  // Given a JSON object of row ids by message id. For `= ANY`, SQLite would sort the message ids, a third of the work.
  sqlite: `DELETE FROM sqs_messages WHERE id IN (SELECT named.id FROM json_each(?) AS given CROSS JOIN sqs_messages AS named
    WHERE named.id = given.value AND named.message_id = given.key) AND ${IS_IN_FLIGHT}`,
  postgres: `DELETE FROM sqs_messages WHERE id = ANY(?) AND message_id = ANY(?) AND ${IS_IN_FLIGHT}`,
};

export function deleteMessages(work: QueueWork, requests: readonly SettleRequest[]): Promise<SettleResult[]> {
  return work.byQueue(requests, async (queue, own) => {
    const { parsed, receipts } = readHandles(work, queue, own);
    const expired = queue.fifo
      ? await deleteInOrder(work, queue, receipts)
      : await deleteStandard(work, queue, receipts);
    const results = parsed.map((entries) =>
      entries.map((receipt) => {
        if (receipt instanceof AwsError) return receipt;
        return expired?.has(receipt) ? expiredHandle(receipt) : undefined;
      }),
    );
    work.tx.afterCommit(() => {
      for (const entries of results) {
        const deleted = entries.filter((refusal) => !refusal).length;
        queue.metrics.add("NumberOfMessagesDeleted", deleted, work.nowMs);
      }
    });
    return results;
  });
}

export function changeVisibilities(work: QueueWork, requests: readonly SettleRequest[]): Promise<SettleResult[]> {
  return work.byQueue(requests, async (queue, own) => {
    const { parsed, receipts } = readHandles(work, queue, own);
    const find = await lockHeld(work, queue, receipts);
    const changed = new Set<HeldRow>();
    const change = (receipt: Receipt, seconds: number): AwsError | undefined => {
      if (!Number.isInteger(seconds) || seconds < 0 || seconds > MAX_VISIBILITY_SECONDS) {
        return invalidValue("VisibilityTimeout", seconds, `Must be between 0 and ${MAX_VISIBILITY_SECONDS}.`);
      }
      const row = find(receipt);
      if (row && queue.fifo && !isCurrent(work, row, receipt)) return expiredHandle(receipt);
      // On a standard queue a handle outlasts its timeout, and an earlier one works while the message is in flight again.
      if (!row || !(row.receive_count === receipt.receiveCount || isInFlight(work, row))) {
        const reason = "Message does not exist or is not available for visibility timeout change.";
        return invalidValue("ReceiptHandle", receipt.handle, reason);
      }
      const visibleMs = work.nowMs + seconds * SECOND_MS;
      if (visibleMs > receipt.receivedMs + MAX_VISIBILITY_SECONDS * SECOND_MS) {
        const reason = `Total VisibilityTimeout for the message is beyond the limit [${MAX_VISIBILITY_SECONDS} seconds]`;
        return invalidValue("VisibilityTimeout", seconds, reason);
      }
      work.count(queue, row.state, -1);
      work.count(queue, IN_FLIGHT, 1);
      row.state = IN_FLIGHT;
      row.visible_ms = visibleMs;
      changed.add(row);
      return undefined;
    };
    const results = parsed.map((entries, request) =>
      entries.map((receipt, entry) =>
        receipt instanceof AwsError ? receipt : change(receipt, own[request]?.entries[entry]?.VisibilityTimeout ?? 0),
      ),
    );
    await work.tx.runBulk(SET_VISIBILITY, [...changed]);
    if (changed.size > 0) work.wake(queue);
    return results;
  });
}

/** `receipts` are the valid ones whose messages have not been purged. */
function readHandles(
  work: QueueWork,
  queue: Queue,
  requests: readonly SettleRequest[],
): { parsed: (Receipt | AwsError)[][]; receipts: Receipt[] } {
  const receipts: Receipt[] = [];
  const parsed = requests.map(({ entries }) => {
    let grouped = false;
    const own = entries.map(({ ReceiptHandle }) => {
      const receipt = parseHandle(queue, ReceiptHandle);
      if (receipt instanceof AwsError) return receipt;
      if (receipt.storeId === queue.storeId) receipts.push(receipt);
      grouped ||= receipt.grouped;
      return receipt;
    });
    work.bill(queue, 0, grouped);
    return own;
  });
  return { parsed, receipts };
}

/** Any handle that a message ever had deletes it. */
async function deleteStandard(work: QueueWork, queue: Queue, receipts: Receipt[]): Promise<undefined> {
  const named =
    work.core.db.dialect === "sqlite"
      ? [`{${receipts.map(({ messageId, rowId }) => `"${messageId}":${rowId}`)}}`]
      : [receipts.map(({ rowId }) => rowId), receipts.map(({ messageId }) => messageId)];
  // Nearly always all are in flight, and no row has to be read.
  const deleted = await work.tx.run(DELETE_IN_FLIGHT, ...named, queue.storeId);
  work.count(queue, IN_FLIGHT, -deleted);
  if (deleted === receipts.length) return;
  const find = await lockHeld(work, queue, receipts);
  await removeRows(work, queue, [...new Set(receipts.flatMap((receipt) => find(receipt) ?? []))]);
}

/** Only the handle of the receive that still holds a message deletes it. Returns the others. */
async function deleteInOrder(work: QueueWork, queue: Queue, receipts: Receipt[]): Promise<Set<Receipt>> {
  const find = await lockHeld(work, queue, receipts);
  const [rows, expired] = [new Set<HeldRow>(), new Set<Receipt>()];
  for (const receipt of receipts) {
    const row = find(receipt);
    if (row && isCurrent(work, row, receipt)) rows.add(row);
    else if (row) expired.add(receipt);
  }
  await removeRows(work, queue, [...rows]);
  return expired;
}

/** Locks the receipts' messages, and returns the way to look one up. */
async function lockHeld(
  work: QueueWork,
  queue: Queue,
  receipts: Receipt[],
): Promise<(of: Receipt) => HeldRow | undefined> {
  await lockIfFifo(work, queue);
  const rows = await work.tx.all<HeldRow>(
    `SELECT id, message_id, state, visible_ms, receive_count, group_id FROM sqs_messages
     WHERE id = ANY(?) AND store_id + 0 = ? ORDER BY id FOR UPDATE`,
    receipts.map(({ rowId }) => rowId),
    queue.storeId,
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ({ rowId, messageId }) => (byId.get(rowId)?.message_id === messageId ? byId.get(rowId) : undefined);
}

function expiredHandle({ handle }: Receipt): AwsError {
  return invalidValue("ReceiptHandle", handle, "The receipt handle has expired.");
}

function isInFlight({ nowMs }: QueueWork, row: HeldRow): boolean {
  return row.state === IN_FLIGHT && row.visible_ms > nowMs;
}

function isCurrent(work: QueueWork, row: HeldRow, receipt: Receipt): boolean {
  return isInFlight(work, row) && row.receive_count === receipt.receiveCount;
}
