import type { Call } from "../../../core/calls/call.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { Core } from "../../../core/service.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import { MAX_BATCH_ENTRIES } from "../batch.ts";
import type { Serves, SqsContext } from "../context.ts";
import { checkRange } from "../errors.ts";
import { checkToken } from "../message-content.ts";
import { QueueWork } from "../messages/queue-work.ts";
import { putBack, type Received, type ReceiveRequest } from "../messages/receive.ts";
import type { TracedMessage } from "../port.ts";
import { arnOfUrl } from "../queue.ts";
import { MAX_VISIBILITY_SECONDS, MAX_WAIT_SECONDS } from "../queue-attributes.ts";
import { handOver, take } from "../receiving.ts";

/** Inside another service's transaction it does not wait. */
export const receiveMessage: Serves<"ReceiveMessage"> = async (context, input, call) => {
  checkRange("MaxNumberOfMessages", input.MaxNumberOfMessages, 1, MAX_BATCH_ENTRIES);
  checkRange("WaitTimeSeconds", input.WaitTimeSeconds, 0, MAX_WAIT_SECONDS);
  checkRange("VisibilityTimeout", input.VisibilityTimeout, 0, MAX_VISIBILITY_SECONDS);
  checkToken("ReceiveRequestAttemptId", input.ReceiveRequestAttemptId);
  const request: ReceiveRequest = {
    queueArn: arnOfUrl(input.QueueUrl, call),
    limit: input.MaxNumberOfMessages ?? 1,
    visibilityMs: input.VisibilityTimeout && input.VisibilityTimeout * SECOND_MS,
    waitMs: input.WaitTimeSeconds && input.WaitTimeSeconds * SECOND_MS,
    attemptId: input.ReceiveRequestAttemptId,
    internal: call.protocol === "internal",
  };
  let received = assumeEmpty(context, request, call) ?? (await take(context, request, call.tx));
  const waitMs = request.waitMs ?? received.queue.waitMs;
  if (received.rows.length === 0 && waitMs > 0 && !call.tx) {
    received = await longPoll(context, { ...request, waitMs }, received, call.hangUp());
  }

  const { queue, rows } = received;
  if (rows.length === 0 && waitMs === 0 && !request.internal) queue.usage.add(USAGE.sqsEmptyShortPolls, 1);
  const selection = {
    system: [...(input.AttributeNames ?? []), ...(input.MessageSystemAttributeNames ?? [])],
    custom: input.MessageAttributeNames ?? [],
  };
  const messages = await handOver(context, received, selection, call.tx);
  noteReceipts(context.core, received, messages, call);
  return messages.length > 0 ? { Messages: messages.map(({ message }) => message) } : {};
};

/** A long poll that is likely to wait goes straight to the room, where it can share the commit of the next send. */
function assumeEmpty({ core, queues }: SqsContext, request: ReceiveRequest, { tx }: Call): Received | undefined {
  // Only a transaction would report an outage, or find the hidden messages of a repeated attempt.
  if (tx || core.db.outage || request.attemptId !== undefined) return undefined;
  const queue = queues.peek(request.queueArn);
  const waits = queue?.isDrained && (request.waitMs ?? queue.waitMs) > 0;
  return waits ? { queue, rows: [], receivedMs: core.clock.nowMs() } : undefined;
}

/** The messages of one batch mostly arrive together, and then share a step. */
function noteReceipts({ tracer }: Core, { queue, rows }: Received, messages: TracedMessage[], { tx }: Call): void {
  let ids: (string | undefined)[] = [];
  for (const [index, { message, trace }] of messages.entries()) {
    if (!tracer.keeps(trace)) continue;
    ids.push(message.MessageId);
    const attempt = rows[index]?.receive_count;
    if (messages[index + 1]?.trace === trace && rows[index + 1]?.receive_count === attempt) continue;
    tracer.note(trace, { action: "sqs:ReceiveMessage", resource: queue.arn, attempt, outcome: "ok", ids }, tx);
    ids = [];
  }
}

async function longPoll(
  context: SqsContext,
  request: ReceiveRequest,
  nothing: Received,
  hangUp: AbortSignal,
): Promise<Received> {
  let received = nothing;
  const attempt = async (): Promise<boolean> => {
    received = await take(context, request);
    return received.rows.length > 0;
  };
  await context.rooms.wait(request.queueArn, { appetite: request.limit, attempt }, hangUp, request.waitMs);
  if (!hangUp.aborted || received.rows.length === 0) return received;
  await context.core.db.transact((tx) => QueueWork.run(context, tx, (work) => putBack(work, received)));
  return nothing;
}
