import { ACCOUNT_ID, formatArn } from "../../core/aws/arn.ts";
import { unlessMissing } from "../cloud.ts";
import { differs, dig, isTrue, listOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import { readById } from "./by-id.ts";
import { removedItems, withResets } from "./changes.ts";
import { policyType, type SetPolicy } from "./policy.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

const TOPIC_DEFAULTS = {
  ContentBasedDeduplication: false,
  DisplayName: "",
  FifoThroughputScope: "Topic",
  KmsMasterKeyId: "",
  MaximumMessageSize: 262_144,
  SignatureVersion: "1",
  TracingConfig: "PassThrough",
};
const TOPIC_SETTINGS = Object.keys(TOPIC_DEFAULTS).join(" ");
// The scope comes first: a nested policy is valid only for the body.
const SUBSCRIPTION_DEFAULTS = {
  FilterPolicyScope: "MessageAttributes",
  FilterPolicy: "",
  DeliveryPolicy: "",
  RawMessageDelivery: false,
  RedrivePolicy: "",
  SubscriptionRoleArn: "",
};
const SUBSCRIPTION_SETTINGS = Object.keys(SUBSCRIPTION_DEFAULTS).join(" ");

function undeliverable(protocol: unknown): string | undefined {
  const served = typeof protocol !== "string" || /^(?:sqs|lambda|firehose|https?|email(?:-json)?|sms)$/i.test(protocol);
  return served ? undefined : `Millrace does not deliver by ${protocol}.`;
}

function describedTopic({ TopicName }: Properties, { cloud }: Context): Physical {
  const TopicArn = formatArn("sns", cloud.region, textOf(TopicName));
  return physical(TopicArn, { TopicArn, TopicName: textOf(TopicName) });
}

function changedAttributes(properties: Properties, previous: Properties, defaults: Properties): Properties[] {
  const wanted = pick(withResets(properties, previous, defaults), Object.keys(defaults).join(" "));
  return Object.entries(wanted)
    .filter(([name, value]) => differs(value, previous[name]))
    .map(([AttributeName, AttributeValue]) => ({ AttributeName, AttributeValue }));
}

async function subscribe(properties: Properties, { cloud }: Context): Promise<string | undefined> {
  const { SubscriptionArn } = await cloud.call("sns", "Subscribe", {
    ...properties,
    Protocol: textOf(properties.Protocol).toLowerCase(),
    Attributes: pick(properties, SUBSCRIPTION_SETTINGS),
    ReturnSubscriptionArn: true,
  });
  return SubscriptionArn;
}

const topic: ResourceType = {
  properties: `${TOPIC_SETTINGS} ArchivePolicy DataProtectionPolicy DeliveryStatusLogging FifoTopic Subscription Tags TopicName`,
  attributes: "DisplayName TopicArn TopicName",
  name: {
    property: "TopicName",
    maxLength: 251,
    adjust: (name, { FifoTopic }) => (isTrue(FifoTopic) ? `${name}.fifo` : name),
  },
  replacedBy: "FifoTopic",
  standalone: true,
  prepare({ FifoTopic, ...properties }, { skipPart }) {
    for (const name of Object.keys(pick(properties, "ArchivePolicy DataProtectionPolicy"))) {
      skipPart(name, "Millrace does not serve it.");
    }
    const Subscription = listOf(properties.Subscription).filter((subscription) => {
      const reason = undeliverable(dig(subscription, "Protocol"));
      if (reason) skipPart(`the subscription of ${textOf(dig(subscription, "Endpoint"))}`, reason);
      return !reason;
    });
    return { ...properties, Subscription, ...(textOf(FifoTopic) !== "false" && { FifoTopic }) };
  },
  async create(properties, context) {
    const Attributes = pick(properties, `${TOPIC_SETTINGS} FifoTopic`);
    await context.cloud.call("sns", "CreateTopic", { Name: properties.TopicName, Attributes });
    return describedTopic(properties, context);
  },
  async read({ properties }, context) {
    const described = describedTopic(properties, context);
    await context.cloud.call("sns", "GetTopicAttributes", { TopicArn: described.id });
    return described;
  },
  async update({ id: TopicArn, properties }, previous, { cloud }) {
    for (const attribute of changedAttributes(properties, previous, TOPIC_DEFAULTS)) {
      await cloud.call("sns", "SetTopicAttributes", { TopicArn, ...attribute });
    }
  },
  async configure({ id: TopicArn, properties }, previous, context) {
    const { cloud } = context;
    const endpointOf = (one: unknown): string =>
      `${textOf(dig(one, "Protocol")).toLowerCase()} ${dig(one, "Endpoint")}`;
    for (const removed of removedItems(previous.Subscription, properties.Subscription, endpointOf)) {
      // Subscribing again is the way to an existing subscription's ARN.
      const SubscriptionArn = await subscribe({ ...recordOf(removed), TopicArn }, context);
      await unlessMissing(cloud.call("sns", "Unsubscribe", { SubscriptionArn }));
    }
    for (const wanted of listOf(properties.Subscription)) await subscribe({ ...recordOf(wanted), TopicArn }, context);
  },
  tagged: ({ id }) => ["sns", id],
  delete: ({ id: TopicArn }, { cloud }) => cloud.call("sns", "DeleteTopic", { TopicArn }),
};

const subscription: ResourceType = {
  properties: `${SUBSCRIPTION_SETTINGS} Endpoint Protocol! Region ReplayPolicy TopicArn!`,
  attributes: "Arn",
  replacedBy: "Endpoint Protocol TopicArn",
  leaf: true,
  prepare(properties) {
    const reason = undeliverable(properties.Protocol);
    if (reason) throw new Skip(reason);
    return properties;
  },
  async create(properties, context) {
    const Arn = await subscribe(properties, context);
    return physical(Arn, { Arn });
  },
  read: readById("sns", "GetSubscriptionAttributes", "SubscriptionArn"),
  async update({ id: SubscriptionArn, properties }, previous, { cloud }) {
    const changes = changedAttributes(properties, previous, SUBSCRIPTION_DEFAULTS);
    // Away from the body, the nested policy has to go before the scope can.
    if (previous.FilterPolicyScope === "MessageBody") changes.reverse();
    for (const change of changes) await cloud.call("sns", "SetSubscriptionAttributes", { SubscriptionArn, ...change });
  },
  delete: ({ id: SubscriptionArn }, { cloud }) => cloud.call("sns", "Unsubscribe", { SubscriptionArn }),
};

const setPolicy: SetPolicy = (TopicArn, policy, { cloud }) => {
  const AttributeValue = policy ?? ownerOnlyPolicy(TopicArn);
  return cloud.call("sns", "SetTopicAttributes", { TopicArn, AttributeName: "Policy", AttributeValue });
};

/** A topic cannot be without a policy. */
function ownerOnlyPolicy(Resource: string): Properties {
  const Action = ["SNS:Publish", "SNS:Subscribe"];
  const Condition = { StringEquals: { "AWS:SourceOwner": ACCOUNT_ID } };
  const Statement = [{ Effect: "Allow", Principal: { AWS: "*" }, Action, Resource, Condition }];
  return { Version: "2008-10-17", Statement };
}

export const SNS_TYPES: ResourceTypes = {
  "AWS::SNS::Topic": topic,
  "AWS::SNS::Subscription": subscription,
  "AWS::SNS::TopicPolicy": policyType("Topics", setPolicy),
  "AWS::SNS::TopicInlinePolicy": policyType("TopicArn", setPolicy),
};
