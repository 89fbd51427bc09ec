import { setImmediate as nextTurn } from "node:timers/promises";
import type * as Sdk from "@aws-sdk/client-sqs";
import { actsAsRole, type Call, type Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { withHeader } from "../../../core/trace/trace.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { batchResult, checkBatch } from "../batch.ts";
import type { Serves, SqsContext } from "../context.ts";
import { orRefusal, unlessRefused } from "../errors.ts";
import { attributesMd5, MAX_MESSAGE_BYTES, messageBytes, traceHeaderOf } from "../message-content.ts";
import type { Outgoing, SendRequest, SendResult, Sent } from "../messages/send.ts";
import { arnOfUrl } from "../queue.ts";
import { senderIdOf } from "../senders.ts";

type Entry = Omit<Input<Sdk.SendMessageRequest>, "QueueUrl">;

export const sendMessage: Serves<"SendMessage"> = async (context, input, call) => {
  const queueArn = arnOfUrl(input.QueueUrl, call);
  const senderId = actsAsRole(call) ? await senderIdOf(context.core, call) : undefined;
  const messages = [outgoing(queueArn, input, call, senderId)];
  const result = await send(context, { queueArn, messages, via: "single" }, call);
  return describe(input, unlessRefused(unlessRefused(result)[0] as Sent | AwsError));
};

export const sendMessageBatch: Serves<"SendMessageBatch"> = async (context, { QueueUrl, Entries }, call) => {
  const queueArn = arnOfUrl(QueueUrl, call);
  checkBatch("SendMessageBatch", Entries);
  const bytes = sumOf(Entries, (entry) => messageBytes(entry.MessageBody, entry.MessageAttributes));
  if (bytes > MAX_MESSAGE_BYTES) {
    const message = `Batch requests cannot be longer than ${MAX_MESSAGE_BYTES} bytes. You have sent ${bytes} bytes.`;
    throw new AwsError("BatchRequestTooLong", message);
  }
  const senderId = actsAsRole(call) ? await senderIdOf(context.core, call) : undefined;
  const messages = Entries.map((entry) => orRefusal(() => outgoing(queueArn, entry, call, senderId)));
  const outcomes = unlessRefused(await send(context, { queueArn, messages, via: "batch" }, call));
  return batchResult(Entries, outcomes, (entry, sent: Sent) => describe(entry, sent, entry.Id));
};

function send(context: SqsContext, request: SendRequest, { tx }: Call): Promise<SendResult> {
  const sending = context.send(request, tx);
  // The consumer has work to begin, so it is answered before the sender.
  return !tx && context.rooms.servesEarly(request.queueArn) ? sending.then(nextTurn) : sending;
}

function outgoing(queueArn: string, entry: Entry, call: Call, senderId: string | undefined): Outgoing {
  const header = entry.MessageSystemAttributes && traceHeaderOf(entry.MessageSystemAttributes);
  return {
    queueArn,
    body: entry.MessageBody,
    attributes: entry.MessageAttributes,
    groupId: entry.MessageGroupId,
    deduplicationId: entry.MessageDeduplicationId,
    delaySeconds: entry.DelaySeconds,
    senderId,
    caller: header === undefined ? call : { ...call, trace: withHeader(call.trace, header) },
  };
}

function describe(entry: Entry, sent: Sent, Id?: string): Sdk.SendMessageBatchResultEntry {
  return {
    Id,
    MessageId: sent.messageId,
    MD5OfMessageBody: sent.md5,
    MD5OfMessageAttributes: attributesMd5(entry.MessageAttributes),
    MD5OfMessageSystemAttributes: attributesMd5(entry.MessageSystemAttributes),
    SequenceNumber: sent.sequenceNumber,
  };
}
