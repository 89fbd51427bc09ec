// A stored message has a state and a lane. Queries hold both in their text, because partial indexes need literals.
//
// A delayed or in-flight message has lapsed once its `visible_ms` has passed. It counts as visible from then on, but its
// state changes only when a receive or a sweep releases it. It then takes its old place in the order of sending.
//
// Of a FIFO group only the first message is in the open lane. The rest wait behind it, where no receive has to look
// past them, and the group is locked exactly while that first message is hidden.
import type { Trace } from "../../../core/trace/trace.ts";
import { isBinary, type MessageAttributes } from "../message-content.ts";

export const VISIBLE = 0;
/** 0 and 1 both take no bytes in SQLite, so a first receive keeps the row's size and can change it in place. */
export const IN_FLIGHT = 1;
export const DELAYED = 2;
export type State = typeof VISIBLE | typeof DELAYED | typeof IN_FLIGHT;

export const OPEN_LANE = 0;
/** A standard queue's messages that have a group. */
export const TENANT_LANE = 1;
export const BEHIND_LANE = 2;

export const MESSAGE_COLUMNS =
  "id, sent_ms, receive_count, first_received_ms, group_id, message_id, md5, extras, body, trace";

/** What a message takes along when it moves to another queue. */
export interface MessageContent {
  sent_ms: number;
  receive_count: number;
  /** Means nothing before the first receive, but holds a time even then, so that the row need not grow. */
  first_received_ms: number;
  group_id: string | null;
  message_id: string;
  md5: string;
  /** `Extras` as JSON. */
  extras: string | null;
  body: string;
  trace: Trace | null;
}

export interface MessageRow extends MessageContent {
  id: number;
  /** Read only where it may be other than visible. */
  state?: State;
}

/** What most messages lack and no query looks at. It shares one column, as each column costs time on every read and write. */
export interface Extras {
  /** Binary values are in base64. */
  attributes?: [name: string, dataType: string, value: string][] | undefined;
  /** Only of a role's message. */
  senderId?: string | undefined;
  deduplicationId?: string | undefined;
  sequenceNumber?: string | undefined;
  deadLetterSourceArn?: string | undefined;
}

export function readExtras({ extras }: MessageContent): Extras {
  return extras === null ? {} : (JSON.parse(extras) as Extras);
}

export function traceOf({ trace }: MessageContent): Trace | undefined {
  return trace ?? undefined;
}

export function withExtras<Message extends MessageContent>(message: Message, changes: Extras): Message {
  return { ...message, extras: JSON.stringify({ ...readExtras(message), ...changes }) };
}

export function packAttributes(attributes: MessageAttributes): Extras["attributes"] {
  return Object.entries(attributes).map(([name, { DataType, StringValue = "", BinaryValue = [] }]) => [
    name,
    DataType,
    isBinary(DataType) ? Buffer.from(BinaryValue).toString("base64") : StringValue,
  ]);
}

export function unpackAttributes(packed: NonNullable<Extras["attributes"]>): MessageAttributes {
  return Object.fromEntries(
    packed.map(([name, DataType, value]) => [
      name,
      isBinary(DataType) ? { DataType, BinaryValue: Buffer.from(value, "base64") } : { DataType, StringValue: value },
    ]),
  );
}

export function idsOf(rows: readonly { id: number }[]): number[] {
  return rows.map(({ id }) => id);
}
