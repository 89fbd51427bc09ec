import type * as Sdk from "@aws-sdk/client-sqs";
import { ACCOUNT_ID, formatArn } from "../../../core/aws/arn.ts";
import { decodeToken, type Page, toPage } from "../../../core/aws/paging.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Serves } from "../context.ts";
import { checkRange, invalidParameter, noSuchQueue } from "../errors.ts";
import { queueUrl } from "../queue.ts";

const MAX_RESULTS = 1000;

export const getQueueUrl: Serves<"GetQueueUrl"> = async ({ queues }, { QueueName, QueueOwnerAWSAccountId }, call) => {
  if (QueueName.includes("/")) throw noSuchQueue();
  const queue = await queues.require(`${QueueOwnerAWSAccountId || ACCOUNT_ID}/${QueueName}`, call);
  return { QueueUrl: queueUrl(queue.arn, call) };
};

export const listQueues: Serves<"ListQueues"> = async ({ queues }, input, call) => {
  const prefix = formatArn("sqs", call.region, input.QueueNamePrefix ?? "");
  const { items, nextToken } = await pageOfUrls(input, call, (after, limit) =>
    queues.list(prefix, after, limit, call.tx),
  );
  return { QueueUrls: items.length > 0 ? items : undefined, NextToken: nextToken };
};

export const listDeadLetterSourceQueues: Serves<"ListDeadLetterSourceQueues"> = async ({ queues }, input, call) => {
  const queue = await queues.require(input.QueueUrl, call);
  const page = await pageOfUrls(input, call, (after, limit) => queues.listSources(queue, after, limit, call.tx));
  return { queueUrls: page.items, NextToken: page.nextToken };
};

async function pageOfUrls(
  { MaxResults, NextToken }: Pick<Sdk.ListQueuesRequest, "MaxResults" | "NextToken">,
  call: Call,
  listArns: (afterArn: string, limit: number) => Promise<string[]>,
): Promise<Page<string>> {
  checkRange("MaxResults", MaxResults, 1, MAX_RESULTS);
  const size = MaxResults ?? MAX_RESULTS;
  const [after] = decodeToken<[string]>(NextToken || undefined, [""], () =>
    invalidParameter("Invalid NextToken value."),
  );
  const { items, nextToken } = toPage(await listArns(after, size + 1), size, (arn) => [arn]);
  // AWS pages only for a caller that asks for pages.
  return { items: items.map((arn) => queueUrl(arn, call)), nextToken: MaxResults ? nextToken : undefined };
}
