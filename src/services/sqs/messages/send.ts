import { hash } from "node:crypto";
import { bulkInsert } from "../../../core/database/bulk.ts";
import { AwsError } from "../../../core/errors.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import { newUuid } from "../../../core/values/uuids.ts";
import { checkRange, invalidParameter, invalidValue, missingParameter, orRefusal } from "../errors.ts";
import { checkAttributes, checkBody, checkToken, messageBytes } from "../message-content.ts";
import type { QueueDelivery } from "../port.ts";
import type { Queue } from "../queue.ts";
import { MAX_DELAY_SECONDS } from "../queue-attributes.ts";
import { deduplicate } from "./deduplication.ts";
import { DRAFT_MD5 } from "./drafts.ts";
import { lockIfFifo, openGroups, takeSequence, writeMemos } from "./fifo.ts";
import type { QueueWork } from "./queue-work.ts";
import {
  BEHIND_LANE,
  DELAYED,
  type MessageContent,
  OPEN_LANE,
  packAttributes,
  type State,
  TENANT_LANE,
  traceOf,
  VISIBLE,
  withExtras,
} from "./rows.ts";

const WRONG_QUEUE_TYPE = "The request include parameter that is not valid for this queue type.";

export interface Outgoing extends QueueDelivery {
  delaySeconds?: number | undefined;
  /** From `senderIdOf`. */
  senderId?: string | undefined;
}

export interface SendRequest {
  queueArn: string;
  /** A refusal stands for an entry that has failed already. */
  messages: readonly (Outgoing | AwsError)[];
  via: "single" | "batch";
}

type Via = SendRequest["via"] | "port";

export interface Sent {
  messageId: string;
  md5: string;
  sequenceNumber?: string | undefined;
}

export type SendResult = (Sent | AwsError)[] | AwsError;

export interface NewRow extends MessageContent {
  store_id: number;
  state: State;
  lane: number;
  visible_ms: number;
}

export interface Accepted {
  row: NewRow;
  sent: Sent;
  bytes: number;
  deduplicationId: string | undefined;
}

const INSERT = bulkInsert<NewRow>("sqs_messages", {
  store_id: "INTEGER",
  state: "INTEGER",
  lane: "INTEGER",
  sent_ms: "INTEGER",
  visible_ms: "INTEGER",
  receive_count: "INTEGER",
  first_received_ms: "INTEGER",
  group_id: "TEXT",
  message_id: "TEXT",
  md5: "TEXT",
  extras: "TEXT",
  body: "TEXT",
  trace: "TEXT",
});

export function sendMessages(work: QueueWork, requests: readonly SendRequest[]): Promise<SendResult[]> {
  return sendAll(work, requests, (queue, request, all) => acceptRequest(work, queue, request, all));
}

/** For other services, which do not know what kind of queue they send to. Each message counts as a call. */
export function deliverMessages(work: QueueWork, messages: readonly Outgoing[]): Promise<(Sent | AwsError)[]> {
  return sendAll(work, messages, (queue, message, all) => {
    const accepted = orRefusal(() => accept(work, queue, message, "port"));
    if (accepted instanceof AwsError) {
      work.bill(queue, 0, false);
      return accepted;
    }
    all.push(accepted);
    work.bill(queue, accepted.bytes, accepted.row.group_id !== null);
    return accepted.sent;
  });
}

/** `acceptInto` checks a request, and adds its messages to the list. Those of all standard queues share one insert. */
async function sendAll<Request extends { queueArn: string }, Result>(
  work: QueueWork,
  requests: readonly Request[],
  acceptInto: (queue: Queue, request: Request, all: Accepted[]) => Result,
): Promise<(Result | AwsError)[]> {
  const standardRows: NewRow[] = [];
  const results = await work.byQueue(requests, async (queue, own) => {
    let accepted: Accepted[] = [];
    const results = own.map((request) => orRefusal(() => acceptInto(queue, request, accepted)));
    if (accepted.length === 0) return results;
    if (queue.fifo) accepted = await sendInOrder(work, queue, accepted);
    else addStandard(work, queue, accepted, standardRows);
    work.ensureSweep(queue, work.nowMs + queue.retentionMs);
    work.tx.afterCommit(() => {
      if (accepted.length > 0) queue.metrics.add("NumberOfMessagesSent", 1, work.nowMs, accepted.length);
      for (const { bytes } of accepted) queue.metrics.add("SentMessageSize", bytes, work.nowMs);
    });
    return results;
  });
  await work.tx.runBulk(INSERT, standardRows);
  return results;
}

function addStandard(work: QueueWork, queue: Queue, accepted: readonly Accepted[], rows: NewRow[]): void {
  for (const { row } of accepted) {
    const copies = work.core.chaos.strikes("queue-duplicate", queue.arn) ? 2 : 1;
    for (let copy = 0; copy < copies; copy++) rows.push(row);
    work.count(queue, row.state, copies);
  }
  work.wake(queue);
}

/** Adds messages that come from another queue. They are not checked or deduplicated again. */
export async function addMoved(
  work: QueueWork,
  queue: Queue,
  messages: MessageContent[],
  delayMs: number,
): Promise<void> {
  const rows = messages.map((message) => place(work, queue, message, delayMs));
  if (queue.fifo) await insertInOrder(work, queue, rows);
  else await insert(work, queue, rows);
  for (const { sent_ms } of rows) work.sweepBy(queue, sent_ms + queue.retentionMs);
}

function acceptRequest(
  work: QueueWork,
  queue: Queue,
  { messages, via }: SendRequest,
  all: Accepted[],
): (Sent | AwsError)[] {
  if (queue.fifo && via === "batch") {
    for (const message of messages) if (!(message instanceof AwsError)) checkFifoIds(queue, message, via);
  }
  let bytes = 0;
  let grouped = false;
  const results = messages.map((message) => {
    const accepted = message instanceof AwsError ? message : orRefusal(() => accept(work, queue, message, via));
    if (accepted instanceof AwsError) return accepted;
    all.push(accepted);
    bytes += accepted.bytes;
    grouped ||= accepted.row.group_id !== null;
    return accepted.sent;
  });
  work.bill(queue, bytes, grouped);
  return results;
}

function accept(work: QueueWork, queue: Queue, message: Outgoing, via: Via): Accepted {
  const { body, attributes, caller, delaySeconds, draftBytes, senderId } = message;
  const bytes = draftBytes ? draftBytes + messageBytes("", attributes) : messageBytes(body, attributes);
  if (bytes > queue.maxMessageBytes) {
    throw invalidParameter(
      `One or more parameters are invalid. Reason: Message must be shorter than ${queue.maxMessageBytes} bytes.`,
    );
  }
  if (!draftBytes) checkBody(body);
  if (attributes) checkAttributes(attributes);
  checkRange("DelaySeconds", delaySeconds, 0, MAX_DELAY_SECONDS);
  checkToken("MessageGroupId", message.groupId);
  if (queue.fifo) {
    if (delaySeconds) throw invalidValue("DelaySeconds", delaySeconds, WRONG_QUEUE_TYPE);
    checkToken("MessageDeduplicationId", message.deduplicationId);
    checkFifoIds(queue, message, via);
  } else if (message.deduplicationId !== undefined && via !== "port") {
    throw invalidValue("MessageDeduplicationId", message.deduplicationId, WRONG_QUEUE_TYPE);
  }
  const deduplicationId = queue.fifo ? (message.deduplicationId ?? hash("sha256", body)) : undefined;
  const extras = { attributes: attributes && packAttributes(attributes), senderId, deduplicationId };
  const content: MessageContent = {
    sent_ms: work.nowMs,
    receive_count: 0,
    first_received_ms: work.nowMs,
    group_id: message.groupId ?? null,
    message_id: newUuid(),
    md5: draftBytes ? DRAFT_MD5 : hash("md5", body),
    extras: attributes || senderId || deduplicationId ? JSON.stringify(extras) : null,
    body,
    trace: caller.trace ?? null,
  };
  const delayMs = queue.fifo || delaySeconds === undefined ? queue.delayMs : delaySeconds * SECOND_MS;
  const sent = { messageId: content.message_id, md5: content.md5 };
  return { row: place(work, queue, content, delayMs), sent, bytes, deduplicationId };
}

function checkFifoIds(queue: Queue, { groupId, deduplicationId }: Outgoing, via: Via): void {
  if (groupId === undefined) {
    const missing = missingParameter("MessageGroupId");
    throw via === "batch" ? invalidParameter(missing.message) : missing;
  }
  if (deduplicationId === undefined && queue.attributes.ContentBasedDeduplication !== "true") {
    throw invalidParameter(
      "The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly",
    );
  }
}

function place({ nowMs }: QueueWork, queue: Queue, message: MessageContent, delayMs: number): NewRow {
  const standardLane = message.group_id === null ? OPEN_LANE : TENANT_LANE;
  return {
    store_id: queue.storeId,
    state: delayMs > 0 ? DELAYED : VISIBLE,
    lane: queue.fifo ? BEHIND_LANE : standardLane,
    sent_ms: message.sent_ms,
    visible_ms: nowMs + delayMs,
    receive_count: message.receive_count,
    first_received_ms: message.first_received_ms,
    group_id: message.group_id,
    message_id: message.message_id,
    md5: message.md5,
    extras: message.extras,
    body: message.body,
    trace: message.trace,
  };
}

/** Returns the messages that were new. A duplicate is answered with the id and the number of the first. */
async function sendInOrder(work: QueueWork, queue: Queue, accepted: Accepted[]): Promise<Accepted[]> {
  await lockIfFifo(work, queue);
  const { fresh, duplicates } = await deduplicate(work, queue, accepted);
  const messages = [...fresh.values()];
  const rows = messages.map(({ row }) => row);
  const sequenceNumbers = await insertInOrder(work, queue, rows);
  for (const [index, { sent }] of messages.entries()) sent.sequenceNumber = sequenceNumbers[index];
  for (const [{ sent, row, deduplicationId }, first] of duplicates) {
    Object.assign(sent, first, { md5: sent.md5 });
    const reason = `Message ${first.messageId} had the deduplication ID ${deduplicationId} less than 5 minutes ago.`;
    const step = { action: "deduplicate", resource: queue.arn };
    work.core.tracer.note(traceOf(row), { ...step, outcome: "skipped", error: "Deduplicated", reason }, work.tx);
  }
  const memos = [...fresh].map(([key, { sent }]): [string, Sent] => [key, sent]);
  await writeMemos(work, queue, memos);
  const dropped = duplicates.size;
  if (dropped > 0) work.tx.afterCommit(() => queue.metrics.add("NumberOfDeduplicatedSentMessages", dropped));
  return messages;
}

/** Returns the messages' sequence numbers. Taking those locks the queue, so the rows' ids rise in the same order. */
async function insertInOrder(work: QueueWork, queue: Queue, rows: NewRow[]): Promise<string[]> {
  const nextNumber = await takeSequence(work, queue, rows.length);
  const numbers = rows.map(nextNumber);
  const numbered = rows.map((row, index) => withExtras(row, { sequenceNumber: numbers[index] }));
  await insert(work, queue, numbered);
  await openGroups(work, queue, rows);
  return numbers;
}

async function insert(work: QueueWork, queue: Queue, rows: NewRow[]): Promise<void> {
  for (const row of rows) work.count(queue, row.state, 1);
  if (rows.length > 0) work.wake(queue);
  await work.tx.runBulk(INSERT, rows);
}
