import { randomUUID } from "node:crypto";
import type { PublishInput, PublishResponse } from "@aws-sdk/client-sns";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { checkTopicArn } from "../arns.ts";
import type { Serves, SnsContext } from "../context.ts";
import { invalidParameter, unsupported } from "../errors.ts";
import { putInOutbox } from "../outbox/store.ts";
import { checkOrderingIds, type Message, type PublishEntry, readContent, textFor } from "../publishing/message.ts";
import { isPhoneNumber } from "../settings/endpoints.ts";

const MAX_BATCH_ENTRIES = 10;
const MAX_ENTRY_ID_CHARS = 80;
const MAX_SMS_CHARS = 1600;
const MAX_SMS_REQUEST_BYTES = 262_144;

const BATCH_FAULTS = {
  EmptyBatchRequest: "The batch request doesn't contain any entries.",
  TooManyEntriesInBatchRequest: "The batch request contains more entries than permissible.",
  BatchEntryIdsNotDistinct: "Two or more batch entries in the request have the same Id.",
  BatchRequestTooLong: "The length of all the messages put together is more than the limit.",
};

export const publish: Serves<"Publish"> = async (context, input, call) => {
  if (input.PhoneNumber !== undefined) return publishSms(context, input, input.PhoneNumber, call);
  const [message] = await publishEntries(context, topicArnOf(input, call), [input], call, messageTooLong);
  return { MessageId: message?.id, SequenceNumber: message?.sequenceNumber };
};

/** As on AWS, one bad entry fails the whole request. */
export const publishBatch: Serves<"PublishBatch"> = async (context, input, call) => {
  const entries = input.PublishBatchRequestEntries;
  const topicArn = checkTopicArn(input.TopicArn, call);
  checkEntryIds(entries.map(({ Id }) => Id));
  const messages = await publishEntries(context, topicArn, entries, call, () => badBatch("BatchRequestTooLong"));
  return {
    Successful: messages.map(({ id, sequenceNumber }, index) => ({
      Id: entries[index]?.Id,
      MessageId: id,
      SequenceNumber: sequenceNumber,
    })),
    Failed: [],
  };
};

async function publishEntries(
  context: SnsContext,
  topicArn: string,
  given: PublishEntry[],
  call: Call,
  tooLong: () => AwsError,
): Promise<Message[]> {
  const entries = given.map((entry) => {
    checkOrderingIds(topicArn, entry);
    return { entry, content: readContent(entry) };
  });
  const result = await context.publish({ topicArn, entries, trace: call.trace, tooLong }, call.tx);
  if (result instanceof AwsError) throw result;
  return result;
}

async function publishSms(
  { core }: SnsContext,
  input: Input<PublishInput>,
  to: string,
  call: Call,
): Promise<PublishResponse> {
  if ((input.TopicArn ?? input.TargetArn) !== undefined) {
    throw invalidParameter("PhoneNumber Reason: it cannot be given together with a TopicArn or a TargetArn");
  }
  if (!isPhoneNumber(to)) throw invalidParameter(`PhoneNumber Reason: ${to} is not valid to publish to`);
  const content = readContent(input);
  const body = textFor(content, "sms");
  if (body.length > MAX_SMS_CHARS || content.bytes > MAX_SMS_REQUEST_BYTES) throw messageTooLong();
  const sms = { messageId: randomUUID(), sentAt: new Date(core.clock.nowMs()).toISOString(), to, body };
  await core.db.transact((tx) => putInOutbox(core, tx, [{ ...sms, protocol: "sms" }]), call.tx);
  return { MessageId: sms.messageId };
}

function topicArnOf({ TopicArn, TargetArn }: Input<PublishInput>, call: Call): string {
  if (TopicArn !== undefined) return checkTopicArn(TopicArn, call);
  if (TargetArn === undefined) throw invalidParameter("TopicArn or TargetArn Reason: no value for required parameter");
  if (TargetArn.includes(":endpoint/")) throw unsupported("mobile push (an endpoint as TargetArn)");
  return checkTopicArn(TargetArn, call, "TargetArn");
}

function checkEntryIds(ids: string[]): void {
  if (ids.length === 0) throw badBatch("EmptyBatchRequest");
  if (ids.length > MAX_BATCH_ENTRIES) throw badBatch("TooManyEntriesInBatchRequest");
  const badId = (id: string, fault: string): AwsError =>
    new AwsError("InvalidBatchEntryIdException", `The Id of a batch entry in the batch request ${fault}: ${id}`);
  for (const id of ids) {
    if (id.length > MAX_ENTRY_ID_CHARS) throw badId(id, "is too long");
    if (!/^[\w-]+$/.test(id)) throw badId(id, "contains an impermissible character");
  }
  if (new Set(ids).size < ids.length) throw badBatch("BatchEntryIdsNotDistinct");
}

function messageTooLong(): AwsError {
  return invalidParameter("Message too long");
}

function badBatch(fault: keyof typeof BATCH_FAULTS): AwsError {
  return new AwsError(`${fault}Exception`, BATCH_FAULTS[fault]);
}
