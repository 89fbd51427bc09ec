// Every change to a topic or a subscription goes through here, with the topic locked, so that its counts, its version
// and the caches follow.

import { randomBytes, randomUUID } from "node:crypto";
import type { Call } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import type { AwsError } from "../../core/errors.ts";
import { DAY_MS } from "../../core/time/clock.ts";
import { checkTopicArn } from "./arns.ts";
import type { SnsContext } from "./context.ts";
import { enqueuePushes } from "./delivery/push-queue.ts";
import { EXPIRE, jobFor } from "./jobs.ts";
import { confirmationMail } from "./outbox/messages.ts";
import { putInOutbox } from "./outbox/store.ts";
import { type Attributes, refusingAs } from "./settings/attributes.ts";
import { isAwsProtocol, isEmail, isHttp } from "./settings/endpoints.ts";
import { changeTopicAttributes, checkSubscriptionLimits } from "./settings/topic-attributes.ts";
import * as store from "./store/subscriptions.ts";
import { type Counts, existing, lockTopic, type Topic, updateTopic } from "./store/topics.ts";

const TOKEN_MS = 2 * DAY_MS;
const UUID_IN_TOKEN = /^(.{8})(.{4})(.{4})(.{4})(.{12})/;

type Subscription = store.Subscription;
type Counted = Pick<Subscription, "state" | "protocol" | "attributes">;
export type SubscriptionChange = (locked: LockedTopic, subscription: Subscription) => Promise<void>;

/** Runs `change` in a transaction that has locked the topic, which must exist. */
export function changeTopic<Result>(
  context: SnsContext,
  arn: string,
  call: Call,
  change: (locked: LockedTopic, tx: Tx) => Promise<Result>,
): Promise<Result> {
  checkTopicArn(arn, call);
  const run = async (tx: Tx): Promise<Result> =>
    change(new LockedTopic(context, tx, existing(await lockTopic(tx, arn))), tx);
  return context.core.db.transact(run, call.tx);
}

/** The same for one subscription. If there is none, it throws `missing()`, or without that does nothing. */
export function changeSubscription(
  context: SnsContext,
  { topicArn, uuid }: { topicArn: string; uuid: string },
  outer: Tx | undefined,
  change: SubscriptionChange,
  missing?: () => AwsError,
): Promise<void> {
  return context.core.db.transact(async (tx) => {
    const topic = await lockTopic(tx, topicArn);
    const subscription = topic && (await store.findSubscription(tx, topic, uuid));
    if (subscription) await change(new LockedTopic(context, tx, topic), subscription);
    else if (missing) throw missing();
  }, outer);
}

class LockedTopic {
  /** With the changes made so far. */
  topic: Topic;
  readonly #context: SnsContext;
  readonly #tx: Tx;

  constructor(context: SnsContext, tx: Tx, topic: Topic) {
    this.topic = topic;
    this.#context = context;
    this.#tx = tx;
  }

  setAttributes(changes: Attributes): Promise<void> {
    const attributes = refusingAs("", () => changeTopicAttributes(this.topic.arn, this.topic.attributes, changes));
    return this.#save({ ...this.topic, attributes });
  }

  async add(given: Pick<Subscription, "protocol" | "endpoint" | "attributes">): Promise<Subscription> {
    const uuid = randomUUID();
    const needsConfirmation = isHttp(given.protocol) || isEmail(given.protocol);
    const fresh = {
      ...given,
      uuid,
      topicId: this.topic.id,
      state: needsConfirmation ? "pending" : "confirmed",
      sinceVersion: this.topic.version + 1,
      handshake: needsConfirmation ? newHandshake(this.#context, uuid) : undefined,
      nextPushMs: 0,
    } as const;
    await this.#recount(undefined, fresh);
    const subscription = await store.insertSubscription(this.#tx, this.topic, fresh);
    await this.#sendToken(subscription);
    return subscription;
  }

  async replace(before: Subscription, after: Subscription): Promise<void> {
    await this.#recount(before, after);
    await store.updateSubscription(this.#tx, after);
  }

  async remove(subscription: Subscription): Promise<void> {
    await this.#recount(subscription, undefined);
    await store.deleteSubscription(this.#tx, subscription.id);
  }

  /** Stops deliveries to an endpoint, and sends it a token with which it can have them begin. */
  async awaitConfirmation(subscription: Subscription, state: "pending" | "deleted"): Promise<void> {
    const renewed = newHandshake(this.#context, subscription.uuid);
    // A token that is already on its way stays good.
    const token = subscription.state === state ? subscription.handshake?.token : undefined;
    const waiting = { ...subscription, state, handshake: { ...renewed, token: token ?? renewed.token } };
    await this.replace(subscription, waiting);
    await this.#sendToken(waiting);
  }

  async #sendToken(subscription: Subscription): Promise<void> {
    const [{ core }, tx] = [this.#context, this.#tx];
    const { id, state, protocol, handshake } = subscription;
    if (!handshake) return;
    const type = state === "deleted" ? "UnsubscribeConfirmation" : "SubscriptionConfirmation";
    const item = { type, id: randomUUID(), timestampMs: core.clock.nowMs(), token: handshake.token } as const;
    if (isHttp(protocol)) await enqueuePushes(core, tx, [{ subscriptionId: id, item }]);
    else await putInOutbox(core, tx, [await confirmationMail(this.#context, tx, this.topic, subscription, item)]);
    await core.jobs.enqueue(tx, EXPIRE, [jobFor(id, handshake.expiresMs)]);
  }

  #recount(before: Counted | undefined, after: Counted | undefined): Promise<void> {
    const counts = { ...this.topic.counts };
    if (before) count(counts, before, -1);
    if (after) count(counts, after, 1);
    return this.#save({ ...this.topic, counts });
  }

  async #save(topic: Topic): Promise<void> {
    checkSubscriptionLimits(topic);
    await updateTopic(this.#tx, topic);
    this.topic = { ...topic, version: topic.version + 1 };
    this.#context.audiences.invalidate(this.#tx, topic.arn);
  }
}

/** A token begins with its subscription's id, by which it is found. */
export function uuidInToken(token: string): string {
  return UUID_IN_TOKEN.exec(token)?.slice(1).join("-") ?? "";
}

function newHandshake({ core }: SnsContext, uuid: string): store.Handshake {
  const token = uuid.replaceAll("-", "") + randomBytes(48).toString("hex");
  return { token, expiresMs: core.clock.nowMs() + TOKEN_MS, authenticated: false };
}

function count(counts: Counts, { state, protocol, attributes }: Counted, change: number): void {
  counts[state] += change;
  if (attributes.FilterPolicy !== undefined) counts.filters += change;
  if (!isAwsProtocol(protocol)) counts.outside += change;
}
