// Who sends a message, and whether another service may.
import { actsAsRole, type Caller } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import { type AwsError, orRefusal } from "../../core/errors.ts";
import { authorize } from "../../core/permissions/authorize.ts";
import type { Core } from "../../core/service.ts";
import type { Outgoing } from "./messages/send.ts";
import type { QueueDelivery } from "./port.ts";

interface Sender {
  caller: Caller;
  senderId: string | undefined;
}

/** For a caller that `actsAsRole`. Any other is shown as the account. */
export async function senderIdOf({ registry }: Core, caller: Caller): Promise<string> {
  return (await registry.port("iam", caller.tx)).userIdOf(caller);
}

/** Gives each delivery or its denial. A sender is let into a queue once for all, but each denial goes into its own trace. */
export async function admit(
  core: Core,
  tx: Tx,
  deliveries: readonly QueueDelivery[],
): Promise<(Outgoing | AwsError)[]> {
  const results: (Outgoing | AwsError)[] = [];
  const admitted = new Map<string, Sender>();
  for (const delivery of deliveries) {
    let sender = admitted.get(delivery.queueArn);
    if (!sender || !isSameSender(delivery.caller, sender.caller)) {
      const caller = { ...delivery.caller, tx };
      const denial = await orRefusal(
        authorize(core, caller, [{ action: "sqs:SendMessage", resource: delivery.queueArn }]),
      );
      if (denial) {
        results.push(denial);
        continue;
      }
      sender = { caller, senderId: actsAsRole(caller) ? await senderIdOf(core, caller) : undefined };
      admitted.set(delivery.queueArn, sender);
    }
    results.push(sender.senderId ? { ...delivery, senderId: sender.senderId } : delivery);
  }
  return results;
}

function isSameSender(one: Caller, other: Caller): boolean {
  const isSameRole = one.principal === other.principal && one.assumedBy === other.assumedBy;
  return isSameRole && one.source === other.source && one.sessionToken === other.sessionToken;
}
