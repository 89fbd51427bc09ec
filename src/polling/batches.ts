// What queues and streams have in common: items, their batches, and the meaning of a partial reply.

import type { Trace } from "../core/trace/trace.ts";
import { isObject, parseJson, parseObject } from "../core/values/json.ts";
import { sumOf } from "../core/values/lists.ts";
import { MIB } from "../core/values/sizes.ts";

/** The room for records in one synchronous invocation. */
export const MAX_BATCH_BYTES = 6 * MIB - '{"Records":[]}'.length;

export interface Traced {
  /** A message's ID or a record's sequence number. */
  id: string;
  trace: Trace | undefined;
}

/** A message or a record. */
export interface Item extends Traced {
  /** As a function gets it from an event source mapping. */
  json: string;
  /** Of `json`, and the comma that follows it in a batch. */
  bytes: number;
}

export function toItem(id: string, record: object, trace: Trace | undefined): Item {
  const json = JSON.stringify(record);
  return { id, trace, json, bytes: Buffer.byteLength(json) + 1 };
}

/** How many items from the front make one batch. An item that is too large for any is a batch of its own. */
export function batchLength(items: readonly Item[], batchSize: number, maxBytes = MAX_BATCH_BYTES): number {
  let bytes = 0;
  const first = items.findIndex((item, index) => {
    bytes += item.bytes;
    return index > 0 && (index >= batchSize || bytes > maxBytes);
  });
  return first < 0 ? items.length : first;
}

/** The IDs that a reply names in `batchItemFailures`. Undefined if it cannot be understood, which fails the whole batch. */
export function reportedFailures(replyText: string): string[] | undefined {
  const reply = replyText === "" ? null : parseJson(replyText);
  if (reply === null) return [];
  const failures = isObject(reply) ? (reply.batchItemFailures ?? []) : undefined;
  if (!Array.isArray(failures)) return undefined;
  const ids = failures.map((failure) => (isObject(failure) ? failure.itemIdentifier : undefined));
  return ids.every((id) => typeof id === "string") ? ids : undefined;
}

export function idsOf(items: readonly Traced[]): Set<string> {
  return new Set(items.map(({ id }) => id));
}

/** What a function threw, from its reply. */
export function describeFunctionError(reply: Buffer): string {
  const { errorType = "Error", errorMessage = "" } = parseObject(reply.toString()) ?? {};
  return `${errorType}: ${errorMessage}`;
}

export function sumBytes(items: readonly { bytes: number }[]): number {
  return sumOf(items, ({ bytes }) => bytes);
}
