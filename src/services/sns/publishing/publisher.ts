import { createHash } from "node:crypto";
import { coalesce } from "../../../core/database/coalesce.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { AwsError } from "../../../core/errors.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { Core } from "../../../core/service.ts";
import type { Trace } from "../../../core/trace/trace.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { MIB } from "../../../core/values/sizes.ts";
import { newUuid } from "../../../core/values/uuids.ts";
import { isFifo } from "../arns.ts";
import type { SnsParts } from "../context.ts";
import { costOf, Deliveries } from "../delivery/deliveries.ts";
import { invalidParameter, topicNotFound } from "../errors.ts";
import { FAN_OUT, FAN_OUT_IN_ORDER, type FanOut, HOLD, jobFor } from "../jobs.ts";
import { billedBytes, billedChunks } from "../meters.ts";
import { maxMessageBytes } from "../settings/topic-attributes.ts";
import { hasBacklog, putInBacklog } from "../store/backlog.ts";
import type { Topic } from "../store/topics.ts";
import type { Audience, Audiences } from "./audiences.ts";
import { sequence } from "./fifo.ts";
import type { Content, Message, PublishEntry } from "./message.ts";

/** The deliveries of one transaction. A request that costs more alone is delivered by a job, in pages. */
const MAX_INLINE_COST = 4 * MIB;
const MIN_HOLD_MS = 50;
const MAX_HOLD_MS = 250;

/** One request, checked as far as it can be without its topic. */
export interface Publication {
  topicArn: string;
  entries: { entry: PublishEntry; content: Content }[];
  trace: Trace | undefined;
  tooLong(): AwsError;
}

export type Publish = (publication: Publication, tx?: Tx) => Promise<Message[] | AwsError>;

/** Concurrent requests share a transaction, in which each topic is read once. */
export function createPublisher(parts: SnsParts, audiences: Audiences): Publish {
  const { core } = parts;
  const publishTogether = coalesce(core.db, async (tx, publications: Publication[]) => {
    const deliveries = new Deliveries(parts, tx);
    const results = new Map<Publication, Message[] | AwsError | "later">();
    let totalCost = 0;
    // Sorted, as FIFO topics are locked.
    for (const arn of [...new Set(publications.map(({ topicArn }) => topicArn))].sort()) {
      const { head, audience } = await audiences.now(tx, arn);
      if (!audience) continue;
      const accepted: Message[][] = [];
      const messages: Message[] = [];
      const large = new Set<Message>();
      for (const publication of publications) {
        if (publication.topicArn !== arn) continue;
        const result = totalCost < MAX_INLINE_COST ? accept(audience.topic, publication, core.clock.nowMs()) : "later";
        results.set(publication, result);
        if (!Array.isArray(result)) continue;
        accepted.push(result);
        messages.push(...result);
        const cost = sumOf(result, (message) => costOf(message, audience.subscribers ?? []));
        if (cost > MAX_INLINE_COST) for (const message of result) large.add(message);
        totalCost += cost > MAX_INLINE_COST ? totalBytes(result) : cost;
      }
      const fresh =
        head && isFifo(arn) ? await sequence(core, tx, audience.topic, head.last_sequence, messages) : messages;
      await distribute(core, tx, deliveries, audience, fresh, large);
      tx.afterCommit(() => meterPublished(audience, accepted));
    }
    await deliveries.flush();
    return publications.map((publication) => results.get(publication) ?? topicNotFound());
  });
  return async (publication, tx) => {
    for (;;) {
      const result = await publishTogether(publication, tx);
      if (result !== "later") return result;
    }
  };
}

function accept(topic: Topic, { entries, trace, tooLong }: Publication, nowMs: number): Message[] | AwsError {
  if (totalBytes(entries.map(({ content }) => content)) > maxMessageBytes(topic)) return tooLong();
  const messages: Message[] = [];
  for (const { entry, content } of entries) {
    let deduplicationId = entry.MessageDeduplicationId;
    if (deduplicationId === undefined && isFifo(topic.arn)) {
      if (topic.attributes.ContentBasedDeduplication !== "true") {
        return invalidParameter(
          "The topic should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly",
        );
      }
      deduplicationId = createHash("sha256").update(entry.Message).digest("hex");
    }
    messages.push({
      id: newUuid(),
      topicArn: topic.arn,
      timestampMs: nowMs,
      signatureVersion: topic.attributes.SignatureVersion ?? "1",
      text: content.text,
      variants: content.variants,
      subject: content.subject,
      attributes: content.attributes,
      bytes: content.bytes,
      groupId: entry.MessageGroupId,
      deduplicationId,
      trace,
    });
  }
  return messages;
}

async function distribute(
  { chaos, clock, jobs }: Core,
  tx: Tx,
  deliveries: Deliveries,
  { topic, meters, subscribers }: Audience,
  messages: Message[],
  large: ReadonlySet<Message>,
): Promise<void> {
  const dueMs = clock.nowMs();
  const disorderly = chaos.settings !== undefined && !isFifo(topic.arn) && topic.counts.confirmed > 0;
  const fanOutOf = (message: Message): FanOut => ({
    message,
    topicId: topic.id,
    version: topic.version,
    afterId: 0,
    pagesDone: 0,
    mismatches: [],
  });
  const copies = disorderly
    ? messages.flatMap((message) => (chaos.strikes("topic-duplicate", topic.arn) ? [message, message] : [message]))
    : messages;
  // On a FIFO topic, nothing may overtake a message that a job delivers.
  let isBehind = isFifo(topic.arn) && (await hasBacklog(tx, topic.id));
  for (const message of copies) {
    if (disorderly && chaos.strikes("topic-reorder", topic.arn)) {
      const holdMs = MIN_HOLD_MS + (MAX_HOLD_MS - MIN_HOLD_MS) * chaos.random("topic-reorder", topic.arn);
      await jobs.enqueue(tx, HOLD, [{ dueMs, payload: { fanOut: fanOutOf(message), holdMs } }]);
    } else if (subscribers && !large.has(message) && !isBehind) {
      const mismatches = deliveries.offer(message, subscribers, meters);
      if (mismatches) deliveries.unwanted(message, mismatches, topic.counts.pending);
      if (deliveries.full) await deliveries.flush();
    } else if (isFifo(topic.arn)) {
      isBehind = true;
      await putInBacklog(tx, fanOutOf(message));
    } else {
      await jobs.enqueue(tx, FAN_OUT, [{ dueMs, payload: fanOutOf(message) }]);
    }
  }
  if (isBehind) await jobs.enqueue(tx, FAN_OUT_IN_ORDER, [jobFor(topic.id, dueMs)], { keepEarlier: true });
}

function meterPublished({ topic, meters: { metrics, usage } }: Audience, requests: Message[][]): void {
  const fifo = isFifo(topic.arn);
  for (const messages of requests) {
    if (!fifo) usage.add(USAGE.snsRequests, billedChunks(totalBytes(messages)));
    for (const { bytes, timestampMs } of messages) {
      metrics.add("NumberOfMessagesPublished", 1, timestampMs);
      metrics.add("PublishSize", bytes, timestampMs);
      if (fifo) usage.add(USAGE.snsFifoPublishedBytes, billedBytes(bytes));
    }
  }
}

function totalBytes(contents: Content[]): number {
  return sumOf(contents, ({ bytes }) => bytes);
}
