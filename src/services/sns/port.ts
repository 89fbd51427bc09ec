import type { MessageAttributeValue, PublishInput } from "@aws-sdk/client-sns";
import type { Input } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import type { OutboxMessage } from "./outbox/outbox-message.ts";

export type MessageAttribute = Input<MessageAttributeValue>;

/** The members of a Publish request that filters look at. */
export type FilterProbe = Pick<Input<PublishInput>, "Message" | "MessageStructure" | "MessageAttributes">;

export interface FilterVerdict {
  subscriptionArn: string;
  protocol: string;
  endpoint: string;
  confirmed: boolean;
  hasFilter: boolean;
  /** True for a subscription without a filter. */
  matches: boolean;
}

export type { OutboxMessage };

export interface SnsPort {
  /** The latest e-mails and text messages of all regions, oldest first. */
  outbox(): Promise<OutboxMessage[]>;
  /**
   * Turns drafts, as SNS hands them to queues, into signed envelopes. A draft always gives the same envelope. Inside a
   * transaction, pass it.
   */
  completeDrafts(drafts: readonly string[], tx?: Tx): Promise<string[]>;
  /** Tries a message against the filters of a topic's subscriptions, 100 at a time, and publishes nothing. */
  matchFilters(
    topicArn: string,
    message: FilterProbe,
    nextToken?: string,
  ): Promise<{ verdicts: FilterVerdict[]; nextToken: string | undefined }>;
}

declare module "../../core/registry.ts" {
  interface Ports {
    sns: SnsPort;
  }
}
