import { sameSecret } from "../../../core/aws/credentials.ts";
import { AwsError } from "../../../core/errors.ts";
import { checkTopicArn, isAnonymous, isFifo, splitSubscriptionArn } from "../arns.ts";
import type { Serves } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import {
  addSubscription,
  awaitConfirmation,
  changeSubscription,
  removeSubscription,
  uuidInToken,
} from "../lifecycle.ts";
import { refusingAs, sameAttributes } from "../settings/attributes.ts";
import { checkEndpoint } from "../settings/endpoints.ts";
import { changeSubscriptionAttributes, SUBSCRIPTION_DEFAULTS } from "../settings/subscription-attributes.ts";
import { findByEndpoint, findSubscription, type Handshake } from "../store/subscriptions.ts";
import { existing, lockTopic } from "../store/topics.ts";

export const subscribe: Serves<"Subscribe"> = async (context, input, call) => {
  const { Endpoint: endpoint = "", Attributes: given = {} } = input;
  const arn = checkTopicArn(input.TopicArn, call);
  const protocol = checkEndpoint(arn, input.Protocol, endpoint);

  const { uuid, state } = await context.core.db.transact(async (tx) => {
    let topic = existing(await lockTopic(tx, arn));
    let known = await findByEndpoint(tx, topic, protocol, endpoint);
    if (known?.state === "deleted") {
      await removeSubscription(context, tx, topic, known);
      topic = existing(await lockTopic(tx, arn));
      known = undefined;
    }
    const before = known ?? { protocol, endpoint, attributes: {} };
    const attributes = refusingAs("Attributes Reason: ", () => changeSubscriptionAttributes(before, given));
    if (!known) {
      if (!isFifo(arn) && attributes.RawMessageDelivery !== "true") tx.afterCommit(() => context.signer.prepare());
      return addSubscription(context, tx, topic, { protocol, endpoint, attributes });
    }
    if (!sameAttributes(known.attributes, attributes, SUBSCRIPTION_DEFAULTS)) {
      throw invalidParameter("Attributes Reason: Subscription already exists with different attributes");
    }
    if (known.state === "pending") await awaitConfirmation(context, tx, topic, known, "pending");
    return known;
  }, call.tx);
  return {
    SubscriptionArn: state === "confirmed" || input.ReturnSubscriptionArn ? `${arn}:${uuid}` : "pending confirmation",
  };
};

export const confirmSubscription: Serves<"ConfirmSubscription"> = async (context, input, call) => {
  const arn = checkTopicArn(input.TopicArn, call);
  if (/[^0-9a-f]/.test(input.Token)) throw new AwsError("InvalidParameterException", "Invalid token");
  const authenticated = input.AuthenticateOnUnsubscribe?.toLowerCase() === "true";
  if (authenticated && isAnonymous(call)) throw needsSignature("AuthenticateOnUnsubscribe");
  const uuid = uuidInToken(input.Token);

  await context.core.db.transact(async (tx) => {
    const topic = await lockTopic(tx, arn);
    const subscription = topic && (await findSubscription(tx, topic, uuid));
    const handshake = subscription?.handshake;
    if (!topic || !subscription || !handshake || !accepts(handshake, input.Token, context.core.clock.nowMs())) {
      throw invalidParameter("Token");
    }
    await changeSubscription(context, tx, topic, subscription, {
      ...subscription,
      state: "confirmed",
      sinceVersion: subscription.state === "confirmed" ? subscription.sinceVersion : topic.version + 1,
      handshake: { ...handshake, authenticated: handshake.authenticated || authenticated },
    });
  }, call.tx);
  return { SubscriptionArn: `${arn}:${uuid}` };
};

export const unsubscribe: Serves<"Unsubscribe"> = async (context, input, call) => {
  const { topicArn, uuid } = splitSubscriptionArn(input.SubscriptionArn, call);
  await context.core.db.transact(async (tx) => {
    const topic = await lockTopic(tx, topicArn);
    const subscription = topic && (await findSubscription(tx, topic, uuid));
    if (!topic || !subscription) return;
    if (!isAnonymous(call) || !subscription.handshake) return removeSubscription(context, tx, topic, subscription);
    if (subscription.handshake.authenticated) throw needsSignature("Unsubscribing this endpoint");
    // Anyone may have followed the link, so the endpoint is told how to undo it.
    if (subscription.state === "confirmed") await awaitConfirmation(context, tx, topic, subscription, "deleted");
  }, call.tx);
};

function accepts({ token, expiresMs }: Handshake, given: string, nowMs: number): boolean {
  return nowMs < expiresMs && sameSecret(given, token);
}

function needsSignature(what: string): AwsError {
  return new AwsError("AuthorizationErrorException", `${what} needs a signed request.`);
}
