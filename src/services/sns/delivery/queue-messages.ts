import type { Caller } from "../../../core/calls/call.ts";
import type { QueueDelivery } from "../../sqs/port.ts";
import { isFifo } from "../arns.ts";
import type { Recipient } from "../publishing/audiences.ts";
import type { EnvelopeAttributes, Message } from "../publishing/message.ts";
import { type Draft, draftBody, draftOf, notificationEnvelope } from "./envelope.ts";

/** Makes what a queue gets, be it a subscriber or a subscription's dead-letter queue. */
export class QueueMessages {
  readonly #origin: string;
  /** A message's deliveries follow one another, and share this. */
  #last: { message: Message; draft: Draft } | undefined;

  constructor(origin: string) {
    this.#origin = origin;
  }

  of(message: Message, { raw, uuid }: Recipient, queueArn: string, caller: Caller): QueueDelivery {
    const fromFifo = message.sequenceNumber !== undefined;
    // A standard queue would take a FIFO topic's groups for the tenants of a fair queue.
    const { groupId, deduplicationId } = fromFifo && !isFifo(queueArn) ? ({} as Partial<Message>) : message;
    if (raw) {
      const attributes = message.attributes && queueAttributes(message.attributes);
      return { caller, queueArn, body: message.text, attributes, groupId, deduplicationId };
    }
    const to = { uuid, origin: this.#origin };
    if (fromFifo)
      return { caller, queueArn, body: notificationEnvelope(message, to, undefined), groupId, deduplicationId };
    if (this.#last?.message !== message) this.#last = { message, draft: draftOf(message, to) };
    const { draft } = this.#last;
    return { caller, queueArn, body: draftBody(draft, uuid), draftBytes: draft.bodyBytes, groupId };
  }
}

function queueAttributes(attributes: EnvelopeAttributes): QueueDelivery["attributes"] {
  return Object.fromEntries(
    Object.entries(attributes).map(([name, { Type: DataType, Value }]) => [
      name,
      DataType.startsWith("Binary")
        ? { DataType, BinaryValue: Buffer.from(Value, "base64") }
        : { DataType, StringValue: Value },
    ]),
  );
}
