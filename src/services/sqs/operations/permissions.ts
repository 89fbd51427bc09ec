// These edit the queue's policy.

import type { AddPermissionRequest } from "@aws-sdk/client-sqs";
import type { Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { grant, statementsOf } from "../../../core/policies/document.ts";
import type { JsonObject } from "../../../core/values/json.ts";
import type { Serves } from "../context.ts";
import { invalidValue, missingParameter } from "../errors.ts";
import type { Queue } from "../queue.ts";
import { mergeAttributes, parseAttributes } from "../queue-attributes.ts";
import type { Queues } from "../queues.ts";

const MAX_ACTIONS = 7;
const SHAREABLE_ACTIONS = [
  "*",
  "ChangeMessageVisibility",
  "DeleteMessage",
  "GetQueueAttributes",
  "GetQueueUrl",
  "ListDeadLetterSourceQueues",
  "PurgeQueue",
  "ReceiveMessage",
  "SendMessage",
];

interface Policy {
  Statement: (JsonObject | null)[];
}

export const addPermission: Serves<"AddPermission"> = ({ queues }, input, call) => {
  return queues.change(input.QueueUrl, call, async (tx, queue) => {
    checkPermission(input);
    const policy = readPolicy(queue);
    if (policy.Statement.some((statement) => statement?.Sid === input.Label)) {
      throw invalidValue("Label", input.Label, "Already exists.");
    }
    const actions = input.Actions.map((action) => `SQS:${action}`);
    policy.Statement.push(grant(input.Label, input.AWSAccountIds, actions, queue.arn));
    await writePolicy(queues, tx, queue, policy);
  });
};

export const removePermission: Serves<"RemovePermission"> = ({ queues }, { QueueUrl, Label }, call) => {
  return queues.change(QueueUrl, call, async (tx, queue) => {
    const policy = readPolicy(queue);
    const kept = policy.Statement.filter((statement) => statement?.Sid !== Label);
    if (kept.length === policy.Statement.length) throw invalidValue("Label", Label, "can't find label.");
    await writePolicy(queues, tx, queue, { ...policy, Statement: kept });
  });
};

function checkPermission({ Label, AWSAccountIds, Actions }: Input<AddPermissionRequest>): void {
  if (!/^[\w-]{1,80}$/.test(Label)) {
    throw invalidValue(
      "Label",
      Label,
      "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length.",
    );
  }
  if (AWSAccountIds.length === 0) throw missingParameter("AWSAccountIds");
  if (Actions.length === 0) throw missingParameter("Actions");
  if (Actions.length > MAX_ACTIONS) {
    throw new AwsError("OverLimit", `${Actions.length} Actions were found, maximum allowed is ${MAX_ACTIONS}.`);
  }
  const account = AWSAccountIds.find((id) => !/^\d{12}$/.test(id));
  if (account !== undefined) throw invalidValue("PrincipalId", account, "Unable to verify.");
  const action = Actions.find((name) => !SHAREABLE_ACTIONS.includes(name));
  if (action !== undefined) {
    throw invalidValue("ActionName", `SQS:${action}`, "Only the queue owner is allowed to invoke this action.");
  }
}

function readPolicy({ arn, attributes }: Queue): Policy {
  const policy = attributes.Policy
    ? (JSON.parse(attributes.Policy) as JsonObject)
    : { Version: "2008-10-17", Id: `${arn}/SQSDefaultPolicy`, Statement: [] };
  return { ...policy, Statement: statementsOf(policy) as Policy["Statement"] };
}

function writePolicy(queues: Queues, tx: Tx, queue: Queue, policy: Policy): Promise<void> {
  const changes = parseAttributes({ Policy: policy.Statement.length > 0 ? JSON.stringify(policy) : "" }, queue.fifo);
  return queues.setAttributes(tx, queue, mergeAttributes(queue.attributes, changes));
}
