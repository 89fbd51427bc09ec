import { formatArn, lastPartOf } from "../../../core/aws/arn.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import { AwsError } from "../../../core/errors.ts";
import { checkTopicArn, isFifo } from "../arns.ts";
import type { Serves } from "../context.ts";
import { invalidParameter, unsupported } from "../errors.ts";
import { jobFor, PURGE } from "../jobs.ts";
import { changeTopic } from "../lifecycle.ts";
import { PAGE_SIZE, readToken } from "../paging.ts";
import * as rule from "../settings/attribute-rules.ts";
import { refusingAs, sameAttributes } from "../settings/attributes.ts";
import { changeTopicAttributes, describeTopic, topicDefaults } from "../settings/topic-attributes.ts";
import { deleteTopicRow, existing, findTopic, insertTopic, listTopicArns, lockTopic } from "../store/topics.ts";
import { addTags, readTags } from "../tags.ts";

const MAX_TOPICS = 100_000;
const MAX_FIFO_TOPICS = 1000;
const STANDARD_NAME = /^[\w-]{1,256}$/;
const FIFO_NAME = /^[\w-]{1,251}\.fifo$/;

export const createTopic: Serves<"CreateTopic"> = async ({ core }, input, call) => {
  const { FifoTopic = "false", ...given } = input.Attributes ?? {};
  const fifo = refusingAs("Attributes Reason: ", () => rule.boolean(FifoTopic, "FifoTopic")) === "true";
  if (!(fifo ? FIFO_NAME : STANDARD_NAME).test(input.Name)) throw invalidParameter("Topic Name");
  if (input.DataProtectionPolicy) throw unsupported("data protection (DataProtectionPolicy)");
  const arn = formatArn("sns", call.region, input.Name);
  const attributes = refusingAs("Attributes Reason: ", () => changeTopicAttributes(arn, {}, given));
  const tags = readTags(input.Tags ?? []);

  await core.db.transact(async (tx) => {
    await tx.lock(arn);
    const topic = await lockTopic(tx, arn);
    if (!topic) {
      const max = isFifo(arn) ? MAX_FIFO_TOPICS : MAX_TOPICS;
      if ((await insertTopic(tx, arn, attributes)) > max) {
        throw new AwsError("TopicLimitExceededException", `A region can have at most ${max} topics of this type.`);
      }
      return addTags(tx, arn, tags);
    }
    if (!sameAttributes(topic.attributes, changeTopicAttributes(arn, topic.attributes, given), topicDefaults(arn))) {
      throw invalidParameter("Attributes Reason: Topic already exists with different attributes");
    }
    const current = new Map(await listTags(tx, arn));
    if (tags.some(([key, value]) => current.get(key) !== value)) {
      throw invalidParameter("Tags Reason: Topic already exists with different tags");
    }
  }, call.tx);
  return { TopicArn: arn };
};

export const deleteTopic: Serves<"DeleteTopic"> = async ({ core, audiences }, input, call) => {
  const arn = checkTopicArn(input.TopicArn, call);
  await core.db.transact(async (tx) => {
    const topic = await lockTopic(tx, arn);
    if (!topic) return;
    tx.useReserve();
    await deleteTopicRow(tx, topic);
    await deleteTags(tx, arn);
    await core.jobs.enqueue(tx, PURGE, [jobFor(topic.id, core.clock.nowMs())]);
    audiences.invalidate(tx, arn);
  }, call.tx);
};

export const listTopics: Serves<"ListTopics"> = async ({ core }, input, call) => {
  const [afterName] = readToken<[string]>(input.NextToken, [""]);
  if (!/^[\w.-]*$/.test(afterName)) throw invalidParameter("NextToken");
  const arns = await listTopicArns(call.tx ?? core.db, call.region, afterName, PAGE_SIZE + 1);
  const { items, nextToken } = toPage(arns, PAGE_SIZE, (arn) => [lastPartOf(arn)]);
  return { Topics: items.map((TopicArn) => ({ TopicArn })), NextToken: nextToken };
};

export const getTopicAttributes: Serves<"GetTopicAttributes"> = async ({ core }, input, call) => {
  const topic = existing(await findTopic(call.tx ?? core.db, checkTopicArn(input.TopicArn, call)));
  return { Attributes: describeTopic(topic) };
};

export const setTopicAttributes: Serves<"SetTopicAttributes"> = (context, input, call) => {
  const changes = { [input.AttributeName]: input.AttributeValue ?? "" };
  return changeTopic(context, input.TopicArn, call, (locked) => locked.setAttributes(changes));
};
