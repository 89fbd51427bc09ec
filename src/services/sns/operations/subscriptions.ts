import type * as Sdk from "@aws-sdk/client-sns";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { checkTopicArn, splitSubscriptionArn } from "../arns.ts";
import type { Serves } from "../context.ts";
import { subscriptionNotFound } from "../errors.ts";
import { changeSubscription, type SubscriptionChange } from "../lifecycle.ts";
import { PAGE_SIZE, readToken, subscriptionsPage } from "../paging.ts";
import { refusingAs } from "../settings/attributes.ts";
import { shownEndpoint } from "../settings/endpoints.ts";
import { changeSubscriptionAttributes, describeSubscription } from "../settings/subscription-attributes.ts";
import { findSubscription, type ListedSubscription, pageOfRegion } from "../store/subscriptions.ts";
import { findTopic } from "../store/topics.ts";

export const getSubscriptionAttributes: Serves<"GetSubscriptionAttributes"> = async ({ core }, input, call) => {
  const { topicArn, uuid } = splitSubscriptionArn(input.SubscriptionArn, call);
  const reader = call.tx ?? core.db;
  const topic = await findTopic(reader, topicArn);
  const subscription = topic && (await findSubscription(reader, topic, uuid));
  if (!topic || !subscription || subscription.state === "deleted") throw subscriptionNotFound();
  return { Attributes: describeSubscription(topic, subscription) };
};

export const setSubscriptionAttributes: Serves<"SetSubscriptionAttributes"> = (context, input, call) => {
  const key = splitSubscriptionArn(input.SubscriptionArn, call);
  const changes = { [input.AttributeName]: input.AttributeValue ?? "" };
  const set: SubscriptionChange = (locked, subscription) => {
    if (subscription.state === "deleted") throw subscriptionNotFound();
    const attributes = refusingAs("", () => changeSubscriptionAttributes(subscription, changes));
    return locked.replace(subscription, { ...subscription, attributes });
  };
  return changeSubscription(context, key, call.tx, set, subscriptionNotFound);
};

export const listSubscriptions: Serves<"ListSubscriptions"> = async ({ core }, input, call) => {
  const [afterId] = readToken<[number]>(input.NextToken, [0]);
  const rows = await pageOfRegion(call.tx ?? core.db, call.region, afterId, PAGE_SIZE + 1);
  const { items, nextToken } = toPage(rows, PAGE_SIZE, ({ id }) => [id]);
  return { Subscriptions: items.map(summarize), NextToken: nextToken };
};

export const listSubscriptionsByTopic: Serves<"ListSubscriptionsByTopic"> = async ({ core }, input, call) => {
  const topicArn = checkTopicArn(input.TopicArn, call);
  const { items, nextToken } = await subscriptionsPage(call.tx ?? core.db, topicArn, input.NextToken);
  return { Subscriptions: items.map((subscription) => summarize({ ...subscription, topicArn })), NextToken: nextToken };
};

function summarize(subscription: ListedSubscription): Sdk.Subscription {
  const { topicArn, uuid, state, protocol } = subscription;
  return {
    SubscriptionArn: { confirmed: `${topicArn}:${uuid}`, pending: "PendingConfirmation", deleted: "Deleted" }[state],
    Owner: ACCOUNT_ID,
    Protocol: protocol,
    Endpoint: shownEndpoint(subscription),
    TopicArn: topicArn,
  };
}
