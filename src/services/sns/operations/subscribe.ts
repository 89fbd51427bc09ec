import { sameSecret } from "../../../core/aws/credentials.ts";
import { AwsError } from "../../../core/errors.ts";
import { checkTopicArn, isAnonymous, isFifo, splitSubscriptionArn } from "../arns.ts";
import type { Serves } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { changeSubscription, changeTopic, type SubscriptionChange, uuidInToken } from "../lifecycle.ts";
import { refusingAs, sameAttributes } from "../settings/attributes.ts";
import { checkEndpoint } from "../settings/endpoints.ts";
import { changeSubscriptionAttributes, SUBSCRIPTION_DEFAULTS } from "../settings/subscription-attributes.ts";
import { findByEndpoint, type Handshake } from "../store/subscriptions.ts";

export const subscribe: Serves<"Subscribe"> = async (context, input, call) => {
  const { Endpoint: endpoint = "", Attributes: given = {} } = input;
  const arn = checkTopicArn(input.TopicArn, call);
  const protocol = checkEndpoint(arn, input.Protocol, endpoint);

  const { uuid, state } = await changeTopic(context, arn, call, async (locked, tx) => {
    let known = await findByEndpoint(tx, locked.topic, protocol, endpoint);
    if (known?.state === "deleted") {
      await locked.remove(known);
      known = undefined;
    }
    const before = known ?? { protocol, endpoint, attributes: {} };
    const attributes = refusingAs("Attributes Reason: ", () => changeSubscriptionAttributes(before, given));
    if (!known) {
      if (!isFifo(arn) && attributes.RawMessageDelivery !== "true") tx.afterCommit(() => context.signer.prepare());
      return locked.add({ protocol, endpoint, attributes });
    }
    if (!sameAttributes(known.attributes, attributes, SUBSCRIPTION_DEFAULTS)) {
      throw invalidParameter("Attributes Reason: Subscription already exists with different attributes");
    }
    if (known.state === "pending") await locked.awaitConfirmation(known, "pending");
    return known;
  });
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

  const invalidToken = (): AwsError => invalidParameter("Token");
  const confirm: SubscriptionChange = (locked, subscription) => {
    const { handshake } = subscription;
    if (!handshake || !accepts(handshake, input.Token, context.core.clock.nowMs())) throw invalidToken();
    return locked.replace(subscription, {
      ...subscription,
      state: "confirmed",
      sinceVersion: subscription.state === "confirmed" ? subscription.sinceVersion : locked.topic.version + 1,
      handshake: { ...handshake, authenticated: handshake.authenticated || authenticated },
    });
  };
  await changeSubscription(context, { topicArn: arn, uuid }, call.tx, confirm, invalidToken);
  return { SubscriptionArn: `${arn}:${uuid}` };
};

export const unsubscribe: Serves<"Unsubscribe"> = async (context, input, call) => {
  const key = splitSubscriptionArn(input.SubscriptionArn, call);
  await changeSubscription(context, key, call.tx, async (locked, subscription) => {
    if (!isAnonymous(call) || !subscription.handshake) return locked.remove(subscription);
    if (subscription.handshake.authenticated) throw needsSignature("Unsubscribing this endpoint");
    // Anyone may have followed the link, so the endpoint is told how to undo it.
    if (subscription.state === "confirmed") await locked.awaitConfirmation(subscription, "deleted");
  });
};

function accepts({ token, expiresMs }: Handshake, given: string, nowMs: number): boolean {
  return nowMs < expiresMs && sameSecret(given, token);
}

function needsSignature(what: string): AwsError {
  return new AwsError("AuthorizationErrorException", `${what} needs a signed request.`);
}
