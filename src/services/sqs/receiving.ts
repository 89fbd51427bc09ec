// What ReceiveMessage and the pollers share.

import type { Tx } from "../../core/database/types.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import type { SqsContext } from "./context.ts";
import { unlessRefused } from "./errors.ts";
import { type MessageAttributes, messageBytes } from "./message-content.ts";
import { type Selection, viewMessage } from "./message-view.ts";
import { completeDrafts } from "./messages/drafts.ts";
import type { Received, ReceiveRequest } from "./messages/receive.ts";
import { traceOf } from "./messages/rows.ts";
import type { TracedMessage } from "./port.ts";
import { billOfCall } from "./queue.ts";
import { formatHandle } from "./receipt-handle.ts";

/** In real time: how long one receive goes on clearing dead letters out of its way. */
const CLEARING_MS = 5 * SECOND_MS;

/** Dead letters move a slice in each transaction, so that other callers are served in between. */
export async function take(context: SqsContext, request: ReceiveRequest, tx?: Tx): Promise<Received> {
  const untilMs = performance.now() + CLEARING_MS;
  for (;;) {
    const received = unlessRefused(await context.receive(request, tx));
    if (!received.unfinished || received.rows.length > 0 || tx || performance.now() > untilMs) return received;
  }
}

/** Gives the messages as their receiver sees them, and counts the call. */
export async function handOver(
  { core }: SqsContext,
  { queue, rows, receivedMs }: Received,
  selection: Selection,
  tx?: Tx,
): Promise<TracedMessage[]> {
  await completeDrafts(core.registry, rows, tx);
  let bytes = 0;
  const messages = rows.map((row) => {
    const message = viewMessage(row, selection, formatHandle(queue, row, receivedMs));
    bytes += messageBytes(row.body, message.MessageAttributes as MessageAttributes | undefined);
    return { message, trace: traceOf(row) };
  });
  const count = (): void => {
    const grouped = rows.some((row) => row.group_id !== null);
    const nowMs = core.clock.nowMs();
    queue.billMessageCalls(billOfCall(bytes, grouped), nowMs);
    queue.metrics.add("NumberOfMessagesReceived", rows.length, nowMs);
    queue.metrics.add("NumberOfEmptyReceives", rows.length === 0 ? 1 : 0, nowMs);
  };
  if (tx) tx.afterCommit(count);
  else count();
  return messages;
}
