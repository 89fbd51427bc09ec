import { Cache } from "../../../core/coordination/cache.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { isFifo } from "../arns.ts";
import { metersFor, type TopicMeters } from "../meters.ts";
import type { Protocol } from "../settings/endpoints.ts";
import { deadLetterArnOf } from "../settings/subscription-attributes.ts";
import { topicDefaults } from "../settings/topic-attributes.ts";
import { pageOfTopic, type Subscription } from "../store/subscriptions.ts";
import { findTopic, readHead, type Topic, type TopicHead } from "../store/topics.ts";
import { type Filter, filterOf } from "./filter-policy.ts";

/** With more subscriptions, a job delivers. */
const MAX_INLINE_SUBSCRIPTIONS = 100;
const MAX_CACHED_TOPICS = 1000;

/** What a delivery needs to know of a subscription. Plain data, so that jobs can carry it. */
export interface Recipient {
  id: number;
  uuid: string;
  protocol: Protocol;
  endpoint: string;
  raw: boolean;
  deadLetterArn: string | undefined;
  /** The role with which a Firehose stream is written to. */
  roleArn?: string | undefined;
}

export interface Subscriber {
  recipient: Recipient;
  filter: Filter | undefined;
}

export interface Audience {
  topic: Topic;
  policy: string | undefined;
  meters: TopicMeters;
  /** Undefined when there are too many to hold. */
  subscribers: Subscriber[] | undefined;
}

export function recipientOf({ id, uuid, protocol, endpoint, attributes }: Subscription): Recipient {
  const raw = attributes.RawMessageDelivery === "true";
  const roleArn = protocol === "firehose" ? attributes.SubscriptionRoleArn : undefined;
  return { id, uuid, protocol, endpoint, raw, deadLetterArn: deadLetterArnOf(attributes), roleArn };
}

/** Those of the subscriptions that get what was published at a version of their topic. */
export function subscribersAt(version: number, subscriptions: Subscription[]): Subscriber[] {
  return subscriptions
    .filter(({ state, sinceVersion }) => state === "confirmed" && sinceVersion <= version)
    .map((subscription) => ({ recipient: recipientOf(subscription), filter: filterOf(subscription.attributes) }));
}

/** Topics with their subscribers and compiled filters, for publishing. */
export class Audiences {
  readonly #core: Core;
  readonly #cache: Cache<Audience>;

  constructor(core: Core) {
    this.#core = core;
    this.#cache = new Cache(core, "sns-topics", MAX_CACHED_TOPICS);
  }

  /** Never older than `head`, so a subscription that any node has acknowledged gets every later message. */
  async at(tx: Tx, arn: string, head: TopicHead): Promise<Audience | undefined> {
    const cached = this.#cache.peek(arn) ?? (await this.#cache.get(arn, (reader) => this.#load(reader, arn), tx));
    return cached?.topic.id === head.id && cached.topic.version >= head.version ? cached : this.#load(tx, arn);
  }

  /**
   * The same for a publish. On SQLite every change clears the cache at once, so the head need not be read. A FIFO topic's
   * is read all the same, which locks it.
   */
  async now(tx: Tx, arn: string): Promise<{ head?: TopicHead | undefined; audience: Audience | undefined }> {
    const cached = this.#core.db.dialect === "sqlite" && !isFifo(arn) && this.#cache.peek(arn);
    if (cached) return { audience: cached };
    const head = await readHead(tx, arn);
    return { head, audience: head && (await this.at(tx, arn, head)) };
  }

  async policyOf(arn: string, tx?: Tx): Promise<string | undefined> {
    const audience = await this.#cache.get(arn, (reader) => this.#load(reader, arn), tx);
    return audience?.policy;
  }

  invalidate(tx: Tx, arn: string): void {
    this.#cache.invalidate(tx, arn);
  }

  async #load(reader: Reader, arn: string): Promise<Audience | undefined> {
    const topic = await findTopic(reader, arn);
    if (!topic) return undefined;
    const { confirmed, pending, deleted } = topic.counts;
    const fitsInline = confirmed + pending + deleted <= MAX_INLINE_SUBSCRIPTIONS;
    const subscriptions = fitsInline ? await pageOfTopic(reader, topic.id, 0, MAX_INLINE_SUBSCRIPTIONS) : undefined;
    return {
      topic,
      policy: topic.attributes.Policy ?? topicDefaults(arn).Policy,
      meters: metersFor(this.#core, arn),
      subscribers: subscriptions && subscribersAt(topic.version, subscriptions),
    };
  }
}
