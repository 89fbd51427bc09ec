import { ACCOUNT_ID, formatArn, lastPartOf, regionOfArn } from "../../core/aws/arn.ts";
import type { Call } from "../../core/calls/call.ts";
import type { Meter, MeterScope } from "../../core/meter/meter.ts";
import { USAGE } from "../../core/meter/usage.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import { noSuchQueue } from "./errors.ts";

const BILLED_CHUNK_BYTES = 64 * 1024;

/** By AWS's names, with every default filled in. */
export type Attributes = Record<string, string>;

export interface QueueRow {
  arn: string;
  id: number;
  store_id: number;
  attributes: string;
  created_ms: number;
  modified_ms: number;
}

export interface RedrivePolicy {
  deadLetterTargetArn: string;
  maxReceiveCount: number;
}

export interface Bill {
  requests: number;
  /** Those of them whose call had a message with a group. */
  grouped: number;
}

export function billOfCall(bytes: number, hasGroup: boolean): Bill {
  const requests = Math.max(1, Math.ceil(bytes / BILLED_CHUNK_BYTES));
  return { requests, grouped: hasGroup ? requests : 0 };
}

/** One version of a queue's settings. */
export class Queue {
  readonly row: QueueRow;
  readonly arn: string;
  readonly storeId: number;
  readonly attributes: Attributes;
  readonly fifo: boolean;
  readonly delayMs: number;
  readonly visibilityMs: number;
  readonly waitMs: number;
  readonly retentionMs: number;
  readonly maxMessageBytes: number;
  readonly redrive: RedrivePolicy | undefined;
  readonly metrics: MeterScope;
  readonly usage: MeterScope;
  /** When this node last made sure that the queue has a sweep job. */
  sweepEnsuredMs = Number.NEGATIVE_INFINITY;
  /** Whether its waiters were enough for all its messages, when they last looked. */
  isDrained = false;

  constructor(row: QueueRow, meter: Meter) {
    const attributes = JSON.parse(row.attributes) as Attributes;
    const region = regionOfArn(row.arn);
    this.row = row;
    this.arn = row.arn;
    this.storeId = row.store_id;
    this.attributes = attributes;
    this.fifo = attributes.FifoQueue === "true";
    this.delayMs = Number(attributes.DelaySeconds) * SECOND_MS;
    this.visibilityMs = Number(attributes.VisibilityTimeout) * SECOND_MS;
    this.waitMs = Number(attributes.ReceiveMessageWaitTimeSeconds) * SECOND_MS;
    this.retentionMs = Number(attributes.MessageRetentionPeriod) * SECOND_MS;
    this.maxMessageBytes = Number(attributes.MaximumMessageSize);
    this.redrive = attributes.RedrivePolicy ? (JSON.parse(attributes.RedrivePolicy) as RedrivePolicy) : undefined;
    this.metrics = meter.scope(region, "AWS/SQS", { QueueName: lastPartOf(row.arn) });
    this.usage = meter.usage(region, row.arn);
  }

  /** Counts sends, receives, deletes or changes of visibility. */
  billMessageCalls({ requests, grouped }: Bill, atMs: number): void {
    this.usage.add(this.fifo ? USAGE.sqsFifoRequests : USAGE.sqsRequests, requests, atMs);
    if (grouped > 0 && !this.fifo) this.usage.add(USAGE.sqsFairRequests, grouped, atMs);
  }

  /** Counts any other call, which pays the standard rate on either kind of queue. */
  billCall(): void {
    this.usage.add(USAGE.sqsRequests, 1);
  }
}

export function queueUrl(arn: string, { origin }: Call): string {
  return `${origin}/${ACCOUNT_ID}/${lastPartOf(arn)}`;
}

/** Only the end of a URL counts, because one queue is reached under many hosts. AWS takes a bare name too. */
export function arnOfUrl(url: string, { region, protocol }: Call): string {
  if (protocol === "internal" && url.startsWith("arn:")) return url;
  const path = url.endsWith("/") ? url.slice(0, -1) : url;
  const slash = path.lastIndexOf("/");
  if (slash >= 0 && !path.endsWith(ACCOUNT_ID, slash)) throw noSuchQueue();
  return formatArn("sqs", region, path.slice(slash + 1));
}
