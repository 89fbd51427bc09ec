import { lastPartOf, resourceNameOf } from "../../../core/aws/arn.ts";
import { asRole, asService, type Caller } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { type RetryPolicy, settleFailure } from "../../../core/delivery/deliver.ts";
import { failureOf } from "../../../core/delivery/failure.ts";
import type { Parcel } from "../../../core/delivery/parcel.ts";
import type { AwsError } from "../../../core/errors.ts";
import type { MeterScope } from "../../../core/meter/meter.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { StepStart } from "../../../core/trace/step.ts";
import type { OpenStep } from "../../../core/trace/tracer.ts";
import { chunked, sumOf } from "../../../core/values/lists.ts";
import type { SnsParts } from "../context.ts";
import { HAND_OVER, type HandOver } from "../jobs.ts";
import { billedBytes, type TopicMeters } from "../meters.ts";
import { notificationFor } from "../outbox/messages.ts";
import { putInOutbox } from "../outbox/store.ts";
import type { OutboxMessage } from "../port.ts";
import type { Recipient, Subscriber } from "../publishing/audiences.ts";
import { Screening } from "../publishing/filter-policy.ts";
import { type Message, variantFor } from "../publishing/message.ts";
import { isEmail, isHttp, shownEndpoint } from "../settings/endpoints.ts";
import { enqueuePushes, type PushRequest } from "./push-queue.ts";
import { QueueMessages } from "./queue-messages.ts";

/** About how much a transaction holds in memory before it writes. */
const MAX_BUFFERED_BYTES = 4 * 1024 * 1024;
/** About what a delivery takes besides its message. */
const DELIVERY_OVERHEAD_BYTES = 1024;
/** Trying a filter on a body costs as much as writing this many copies of it. */
const BODY_FILTER_COPIES = 8;
const MAX_AT_ONCE = 500;
const MAX_BYTES_AT_ONCE = 1024 * 1024;
const SHOWN_MISMATCHES = 3;

/** One message, in its protocol's variant, on its way to one subscriber. */
export interface Delivery {
  message: Message;
  recipient: Recipient;
  meters: TopicMeters;
}

export function callerFor({ topicArn, trace }: Message, { roleArn }: Recipient, tx?: Tx): Caller {
  return roleArn ? asRole(roleArn, topicArn, trace, tx) : asService("sns", topicArn, trace, tx);
}

export function deliveryStep({ topicArn }: Message, recipient: Recipient, attempt?: number): StepStart {
  return { action: `deliver from sns ${lastPartOf(topicArn)}`, resource: shownEndpoint(recipient), attempt };
}

/** Collects the deliveries of one transaction and writes them in bulk. End with `flush`. */
export class Deliveries {
  readonly #parts: SnsParts;
  readonly #tx: Tx;
  readonly #queueMessages: QueueMessages;
  #toQueues: Delivery[] = [];
  #toPeople: Delivery[] = [];
  #handOvers: HandOver[] = [];
  #pushes: PushRequest[] = [];
  #samples: [scope: MeterScope, name: string, value: number][] = [];
  #bufferedBytes = 0;

  constructor(parts: SnsParts, tx: Tx) {
    this.#parts = parts;
    this.#tx = tx;
    this.#queueMessages = new QueueMessages(parts.core.publicEndpoint);
  }

  get full(): boolean {
    return this.#bufferedBytes >= MAX_BUFFERED_BYTES;
  }

  /** Addresses a message to each subscriber whose filter it passes. If there is none, says why the first few refused. */
  offer(message: Message, subscribers: readonly Subscriber[], meters: TopicMeters): string[] | undefined {
    const { tracer } = this.#parts.core;
    const screening = new Screening(message);
    const forQueues = variantFor(message, "sqs");
    const takers = { lambda: [] as Recipient[], firehose: [] as Recipient[] };
    let isWanted = false;
    for (const { recipient, filter } of subscribers) {
      const { protocol } = recipient;
      if (filter?.onBody) this.#samples.push([meters.usage, USAGE.snsBodyFilterBytes, billedBytes(message.bytes)]);
      const rejection = filter && screening.rejection(filter, protocol);
      if (rejection) {
        this.#count(meters, "NumberOfNotificationsFilteredOut");
        this.#count(meters, `NumberOfNotificationsFilteredOut-${rejection}`);
        if (!tracer.keeps(message.trace)) continue;
        const end = { outcome: "skipped", error: "FilteredOut", reason: screening.explain(filter, protocol) } as const;
        tracer.note(message.trace, { ...deliveryStep(message, recipient), ...end }, this.#tx);
        continue;
      }
      isWanted = true;
      this.#bufferedBytes += message.bytes + DELIVERY_OVERHEAD_BYTES;
      if (protocol === "sqs") this.#toQueues.push({ message: forQueues, recipient, meters });
      else if (protocol === "lambda" || protocol === "firehose") takers[protocol].push(recipient);
      else if (isHttp(protocol))
        this.#pushes.push({ subscriptionId: recipient.id, item: variantFor(message, protocol) });
      else this.#toPeople.push({ message: variantFor(message, protocol), recipient, meters });
    }
    this.#handOver(message, "lambda", takers.lambda);
    this.#handOver(message, "firehose", takers.firehose);
    if (isWanted) return undefined;
    return subscribers.slice(0, SHOWN_MISMATCHES).map(({ recipient, filter }) => {
      return `For ${resourceNameOf(shownEndpoint(recipient))}: ${filter && screening.explain(filter, recipient.protocol)}`;
    });
  }

  /** No subscription has taken the message. */
  unwanted({ id, topicArn, text, trace }: Message, mismatches: string[], unconfirmedCount = 0): void {
    const waiting = unconfirmedCount > 0 ? ` ${unconfirmedCount} still to be confirmed got nothing.` : "";
    const cause =
      mismatches.length > 0
        ? `No filter policy matched. ${mismatches.join(" ")}`
        : "The topic has no confirmed subscription.";
    const step = { action: "fan out", resource: topicArn, payload: text, ids: [id] };
    const end = { outcome: "failed", error: "NoSubscriptionMatched", reason: cause + waiting } as const;
    this.#parts.core.tracer.note(trace, { ...step, ...end }, this.#tx);
  }

  delivered({ message, meters }: Delivery): void {
    this.#count(meters, "NumberOfNotificationsDelivered");
    if (message.sequenceNumber === undefined) return;
    this.#samples.push([meters.usage, USAGE.snsFifoDeliveredBytes, billedBytes(message.bytes)]);
  }

  /** Returns when to try again. If never, the message has gone to the subscription's dead-letter queue, or is lost. */
  async failed(
    { message, recipient, meters }: Delivery,
    error: AwsError,
    retry?: RetryPolicy,
  ): Promise<number | undefined> {
    const arn = recipient.deadLetterArn;
    const caller = asService("sns", message.topicArn, message.trace, this.#tx);
    const parcel = (queueArn: string): Parcel => {
      const { body, attributes, groupId, deduplicationId, draftBytes } = this.#queueMessages.of(
        message,
        recipient,
        queueArn,
        caller,
      );
      return { body, attributes, groupId, deduplicationId, settings: { draftBytes } };
    };
    const policy = { retry, deadLetter: arn === undefined ? undefined : { arn, parcel: () => parcel(arn) } };
    const target = shownEndpoint(recipient);
    const result = await settleFailure(
      this.#parts.core,
      target,
      { body: message.text },
      caller,
      policy,
      failureOf(error),
    );
    if (result.status === "retry") return result.retryAtMs;
    this.#count(meters, "NumberOfNotificationsFailed");
    if (arn)
      this.#count(
        meters,
        `NumberOfNotifications${result.status === "dropped" ? "FailedToRedriveToDlq" : "RedrivenToDlq"}`,
      );
    return undefined;
  }

  async flush(): Promise<void> {
    const { core } = this.#parts;
    if (this.#toQueues.length > 0) await this.#sendToQueues(this.#toQueues.splice(0));
    if (this.#toPeople.length > 0) await this.#sendToPeople(this.#toPeople.splice(0));
    const dueMs = core.clock.nowMs();
    const handOvers = this.#handOvers.splice(0).map((payload) => ({ dueMs, payload }));
    await core.jobs.enqueue(this.#tx, HAND_OVER, handOvers);
    await enqueuePushes(core, this.#tx, this.#pushes.splice(0));
    this.#bufferedBytes = 0;
    const samples = this.#samples.splice(0);
    this.#tx.afterCommit(() => {
      for (const [scope, name, value] of samples) scope.add(name, value, dueMs);
    });
  }

  #handOver(message: Message, protocol: "lambda" | "firehose", all: Recipient[]): void {
    for (const recipients of chunked(all, deliveriesAtOnce(message))) {
      this.#handOvers.push({ message: variantFor(message, protocol), recipients });
    }
  }

  /** By SQS's port, which writes to any number of queues in a few statements. */
  async #sendToQueues(deliveries: Delivery[]): Promise<void> {
    const { registry, tracer } = this.#parts.core;
    const steps: (OpenStep | undefined)[] = [];
    // A message's deliveries follow one another.
    let last: { message: Message; caller: Caller; isTraced: boolean } | undefined;
    const messages = deliveries.map(({ message, recipient }) => {
      if (last?.message !== message)
        last = { message, caller: callerFor(message, recipient), isTraced: tracer.keeps(message.trace) };
      const step = last.isTraced ? tracer.begin(message.trace, deliveryStep(message, recipient)) : undefined;
      steps.push(step);
      const caller = step ? asService("sns", message.topicArn, step.trace) : last.caller;
      return this.#queueMessages.of(message, recipient, recipient.endpoint, caller);
    });
    const results = await (await registry.port("sqs", this.#tx)).deliver(this.#tx, messages);
    for (let index = 0; index < results.length; index++) {
      const delivery = deliveries[index] as Delivery;
      const result = results[index] as string | AwsError;
      if (typeof result !== "string") {
        await this.failed(delivery, result);
        continue;
      }
      this.delivered(delivery);
      const reason = delivery.recipient.raw ? undefined : "In SNS's envelope, as RawMessageDelivery is not set.";
      steps[index]?.end({ outcome: "ok", ids: [result], reason }, this.#tx);
    }
  }

  async #sendToPeople(deliveries: Delivery[]): Promise<void> {
    const { core } = this.#parts;
    const kept: OutboxMessage[] = [];
    for (const delivery of deliveries) {
      const { message, recipient, meters } = delivery;
      kept.push(await notificationFor(this.#parts, this.#tx, message, recipient));
      this.delivered(delivery);
      if (isEmail(recipient.protocol)) this.#samples.push([meters.usage, USAGE.snsEmailDeliveries, 1]);
      const end = { outcome: "ok", reason: "It is kept in the outbox, and not sent." } as const;
      core.tracer.note(message.trace, { ...deliveryStep(message, recipient), ...end }, this.#tx);
    }
    await putInOutbox(core, this.#tx, kept);
  }

  #count({ metrics }: TopicMeters, name: string): void {
    this.#samples.push([metrics, name, 1]);
  }
}

/** How many subscribers of a message one job serves in a transaction. Each may cost a copy and a filter. */
export function deliveriesAtOnce({ bytes }: Message): number {
  return Math.min(MAX_AT_ONCE, Math.ceil(MAX_BYTES_AT_ONCE / (bytes + DELIVERY_OVERHEAD_BYTES)));
}

/** The work of offering a message to subscribers, as the number of bytes that could be written meanwhile. */
export function costOf({ bytes }: Pick<Message, "bytes">, subscribers: readonly Subscriber[]): number {
  return sumOf(
    subscribers,
    ({ filter }) => bytes * (filter?.onBody ? BODY_FILTER_COPIES : 1) + DELIVERY_OVERHEAD_BYTES,
  );
}
