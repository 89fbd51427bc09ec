import type { Ports } from "../../core/registry.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import type { Traced } from "../batches.ts";

const PEEK = { limit: 100 };

/**
 * Gives the messages that have newly come to wait in their queue while the sink has no room, so that their traces can say
 * so. It looks at most twice a second: a busy function with reserved concurrency is throttled all the time.
 */
export function waitingMessages(sqs: Ports["sqs"], queueArn: string): () => Promise<Traced[]> {
  let known = new Set<string | undefined>();
  let nextLookMs = 0;
  return async () => {
    if (performance.now() < nextLookMs) return [];
    nextLookMs = performance.now() + SECOND_MS / 2;
    const { items } = await sqs.peek(queueArn, PEEK);
    const visible = items.filter(({ state }) => state === "visible");
    const fresh = visible.filter(({ message }) => !known.has(message.MessageId));
    known = new Set(visible.map(({ message }) => message.MessageId));
    return fresh.map(({ message, trace }) => ({ id: message.MessageId ?? "", trace }));
  };
}
