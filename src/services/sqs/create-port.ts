import { formatArn, lastPartOf, regionOfArn } from "../../core/aws/arn.ts";
import { decodeToken, toPage } from "../../core/aws/paging.ts";
import { AwsError } from "../../core/errors.ts";
import type { SqsContext } from "./context.ts";
import { checkRange, invalidParameter, noSuchQueue } from "./errors.ts";
import { EVERYTHING } from "./message-view.ts";
import { countMessages, oldestSentMs } from "./messages/depth.ts";
import { peekMessages } from "./messages/peek.ts";
import { QueueWork } from "./messages/queue-work.ts";
import { deliverMessages, type Outgoing, type Sent } from "./messages/send.ts";
import type { QueueDepth, SqsPort } from "./port.ts";
import type { Queue } from "./queue.ts";
import { handOver, take } from "./receiving.ts";
import { admit } from "./senders.ts";

export function createPort(context: SqsContext): SqsPort {
  const { core, queues, rooms } = context;
  return {
    async deliver(tx, deliveries) {
      const admitted = await admit(core, tx, deliveries);
      const messages = admitted.filter((one): one is Outgoing => !(one instanceof AwsError));
      const results = await QueueWork.run(context, tx, (work) => deliverMessages(work, messages));
      let next = 0;
      return admitted.map((one) => {
        const result = one instanceof AwsError ? one : (results[next++] as Sent | AwsError);
        return result instanceof AwsError ? result : result.messageId;
      });
    },

    async receive(queueArn, limit, { tx }) {
      const request = { queueArn, limit, waitMs: 0, internal: true };
      return handOver(context, await take(context, request, tx), EVERYTHING, tx);
    },

    whenReceivable: (queueArn, signal) => rooms.wait(queueArn, { appetite: 0, attempt: async () => true }, signal),

    async peek(queueArn, { limit = 25, nextToken } = {}) {
      checkRange("Limit", limit, 1, 100);
      const queue = await queues.find(queueArn);
      if (!queue) throw noSuchQueue();
      return peekMessages(core, queue, limit, nextToken);
    },

    async depth(queueArn) {
      const queue = await queues.find(queueArn);
      return queue && measure(context, queue);
    },

    async depths({ region, limit = 100, nextToken } = {}) {
      checkRange("Limit", limit, 1, 1000);
      const [after] = decodeToken<[string]>(nextToken, [""], () => invalidParameter("Invalid NextToken value."));
      const arns = await queues.list(region === undefined ? "" : formatArn("sqs", region, ""), after, limit + 1);
      const page = toPage(arns, limit, (arn) => [arn]);
      const found = await queues.findAll(page.items);
      const items: QueueDepth[] = [];
      for (const queue of page.items.flatMap((arn) => found.get(arn) ?? [])) items.push(await measure(context, queue));
      return { items, nextToken: page.nextToken };
    },
  };
}

async function measure(context: SqsContext, queue: Queue): Promise<QueueDepth> {
  const { db, clock } = context.core;
  const nowMs = clock.nowMs();
  const counts = await countMessages(context, queue);
  const oldestMs = counts.visible + counts.inFlight > 0 ? await oldestSentMs(db, queue, nowMs) : undefined;
  return {
    arn: queue.arn,
    region: regionOfArn(queue.arn),
    name: lastPartOf(queue.arn),
    ...counts,
    oldestAgeMs: Math.max(0, nowMs - (oldestMs ?? nowMs)),
    deadLetterTargetArn: queue.redrive?.deadLetterTargetArn,
    noisyGroups: context.fairness.noisyCount(queue, nowMs),
  };
}
