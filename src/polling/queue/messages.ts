// A queue as a feed uses it.
import type { Message, MessageAttributeValue } from "@aws-sdk/client-sqs";
import { regionOfArn } from "../../core/aws/arn.ts";
import { asMillrace } from "../../core/calls/call.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import type { Tx } from "../../core/database/types.ts";
import type { Core } from "../../core/service.ts";
import { chunked } from "../../core/values/lists.ts";
import { type Item, toItem } from "../batches.ts";
import type { FeedRun } from "../feed-run.ts";

const MAX_RECEIVE = 10;

export interface QueueItem extends Item {
  receiptHandle: string;
  receives: number;
}

export interface Received {
  items: QueueItem[];
  /** Whether the queue gave as many as were asked for, counting those that were filtered out. */
  full: boolean;
}

export function isFifo(arn: string): boolean {
  return arn.endsWith(".fifo");
}

/** Throws `QueueDoesNotExist`. */
export async function visibilitySeconds(core: Core, queueArn: string, tx?: Tx): Promise<number> {
  const input = { QueueUrl: queueArn, AttributeNames: ["VisibilityTimeout" as const] };
  const queue = await dispatch(core, "sqs", "GetQueueAttributes", input, asMillrace(regionOfArn(queueArn), tx));
  return Number(queue.Attributes?.VisibilityTimeout);
}

/** Messages that no filter lets through are deleted. */
export async function receive(run: FeedRun, room: number): Promise<Received> {
  const limit = Math.min(room, MAX_RECEIVE);
  const sqs = await run.core.registry.port("sqs");
  const messages = await sqs.receive(run.feed.sourceArn, limit, await run.caller());
  const items: QueueItem[] = [];
  const unwanted: QueueItem[] = [];
  for (const { message, trace } of messages) {
    const { MessageId = "", ReceiptHandle: receiptHandle = "", Body = "", Attributes } = message;
    const record = toRecord(run, message);
    const item = {
      ...toItem(MessageId, record, trace),
      receiptHandle,
      receives: Number(Attributes?.ApproximateReceiveCount),
    };
    (run.passes(item, () => ({ record, content: { field: "body", text: Body } })) ? items : unwanted).push(item);
  }
  run.feed.count?.("polled", messages.length);
  if (unwanted.length > 0) {
    run.feed.count?.("filtered", unwanted.length);
    await callInBatches(run, "DeleteMessageBatch", unwanted);
  }
  return { items, full: messages.length === limit };
}

export async function deleteMessages(run: FeedRun, items: readonly QueueItem[]): Promise<void> {
  await callInBatches(run, "DeleteMessageBatch", items);
  run.feed.count?.("deleted", items.length);
}

export async function hideMessages(run: FeedRun, items: readonly QueueItem[], seconds: number): Promise<void> {
  await callInBatches(run, "ChangeMessageVisibilityBatch", items, { VisibilityTimeout: seconds });
}

/** An entry that fails is left alone: its message comes again, which a sink must expect anyway. */
async function callInBatches(
  run: FeedRun,
  operation: "DeleteMessageBatch" | "ChangeMessageVisibilityBatch",
  items: readonly QueueItem[],
  more = {},
): Promise<void> {
  // AWS's pollers do not change visibility, so a role need not allow it.
  const caller = operation === "DeleteMessageBatch" ? await run.caller() : asMillrace(run.region);
  const calls = chunked(items, MAX_RECEIVE).map((chunk) => {
    const Entries = chunk.map(({ receiptHandle }, index) => ({
      Id: String(index),
      ReceiptHandle: receiptHandle,
      ...more,
    }));
    return dispatch(run.core, "sqs", operation, { QueueUrl: run.feed.sourceArn, Entries }, caller);
  });
  await Promise.all(calls);
}

function toRecord({ feed, region }: FeedRun, message: Message): object {
  const attributes = Object.entries(message.MessageAttributes ?? {});
  return {
    messageId: message.MessageId,
    receiptHandle: message.ReceiptHandle,
    body: message.Body,
    attributes: message.Attributes,
    messageAttributes: Object.fromEntries(attributes.map(([name, value]) => [name, toAttribute(value)])),
    md5OfMessageAttributes: message.MD5OfMessageAttributes ?? null,
    md5OfBody: message.MD5OfBody,
    eventSource: "aws:sqs",
    eventSourceARN: feed.sourceArn,
    awsRegion: region,
  };
}

function toAttribute({ StringValue, BinaryValue, DataType }: MessageAttributeValue): object {
  return {
    stringValue: StringValue,
    binaryValue: BinaryValue && Buffer.from(BinaryValue).toString("base64"),
    stringListValues: [],
    binaryListValues: [],
    dataType: DataType,
  };
}
