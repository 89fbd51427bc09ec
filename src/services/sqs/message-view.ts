// A stored message as ReceiveMessage shows it.

import type { Message } from "@aws-sdk/client-sqs";
import { ACCOUNT_ID } from "../../core/aws/arn.ts";
import { headerOf } from "../../core/trace/trace.ts";
import { attributesMd5 } from "./message-content.ts";
import { type Extras, type MessageRow, readExtras, traceOf, unpackAttributes } from "./messages/rows.ts";

/** The names of the attributes that a caller asked for. */
export interface Selection {
  system: readonly string[];
  custom: readonly string[];
}

export const EVERYTHING: Selection = { system: ["All"], custom: ["All"] };

export function viewMessage(row: MessageRow, { system, custom }: Selection, receiptHandle?: string): Message {
  const message: Message = {
    MessageId: row.message_id,
    ReceiptHandle: receiptHandle,
    MD5OfBody: row.md5,
    Body: row.body,
  };
  if (system.length === 0 && custom.length === 0) return message;
  const extras = readExtras(row);
  const all = system.includes("All");
  const shown = systemAttributes(row, extras).filter(([name, value]) => value && (all || system.includes(name)));
  if (shown.length > 0) message.Attributes = Object.fromEntries(shown);
  const chosen = extras.attributes?.filter(([name]) => custom.some((pattern) => selects(pattern, name)));
  if (chosen?.length) {
    const attributes = unpackAttributes(chosen);
    message.MessageAttributes = attributes;
    message.MD5OfMessageAttributes = attributesMd5(attributes);
  }
  return message;
}

function systemAttributes(row: MessageRow, extras: Extras): [name: string, value: string | undefined][] {
  return [
    ["SenderId", extras.senderId ?? ACCOUNT_ID],
    ["SentTimestamp", String(row.sent_ms)],
    ["ApproximateReceiveCount", String(row.receive_count)],
    ["ApproximateFirstReceiveTimestamp", row.receive_count > 0 ? String(row.first_received_ms) : undefined],
    ["MessageGroupId", row.group_id ?? undefined],
    ["MessageDeduplicationId", extras.deduplicationId],
    ["SequenceNumber", extras.sequenceNumber],
    ["AWSTraceHeader", headerOf(traceOf(row))],
    ["DeadLetterQueueSourceArn", extras.deadLetterSourceArn],
  ];
}

function selects(pattern: string, name: string): boolean {
  if (pattern === name || pattern === "All" || pattern === "*") return true;
  return pattern.endsWith(".*") && name.startsWith(pattern.slice(0, -2));
}
