import { formatArn } from "../../core/aws/arn.ts";
import { isTrue, pick, textOf } from "../values.ts";
import { withResets } from "./changes.ts";
import { policyType, type SetPolicy } from "./policy.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes } from "./type.ts";

/** What CloudFormation sends for a property that has left the template. A new queue takes larger messages. */
const DEFAULTS = {
  ContentBasedDeduplication: false,
  DelaySeconds: 0,
  KmsDataKeyReusePeriodSeconds: 300,
  KmsMasterKeyId: "",
  MaximumMessageSize: 262_144,
  MessageRetentionPeriod: 345_600,
  ReceiveMessageWaitTimeSeconds: 0,
  RedriveAllowPolicy: "",
  RedrivePolicy: "",
  VisibilityTimeout: 30,
};
const SETTINGS = `${Object.keys(DEFAULTS).join(" ")} DeduplicationScope FifoThroughputLimit SqsManagedSseEnabled`;

function described(QueueUrl: string | undefined, name: unknown, { cloud }: Context): Physical {
  const QueueName = textOf(name);
  return physical(QueueUrl, { QueueUrl, QueueName, Arn: formatArn("sqs", cloud.region, QueueName) });
}

const queue: ResourceType = {
  properties: `${SETTINGS} FifoQueue QueueName Tags`,
  attributes: "Arn QueueName QueueUrl",
  name: {
    property: "QueueName",
    maxLength: 75,
    adjust: (name, { FifoQueue }) => (isTrue(FifoQueue) ? `${name}.fifo` : name),
  },
  replacedBy: "FifoQueue",
  holds: "messages",
  standalone: true,
  prepare: ({ FifoQueue, ...properties }) =>
    textOf(FifoQueue) === "false" ? properties : { ...properties, FifoQueue },
  async create(properties, context) {
    const { QueueName } = properties;
    const Attributes = pick(properties, `${SETTINGS} FifoQueue`);
    const { QueueUrl } = await context.cloud.call("sqs", "CreateQueue", { QueueName, Attributes });
    return described(QueueUrl, QueueName, context);
  },
  async read({ properties }, context) {
    const { QueueUrl } = await context.cloud.call("sqs", "GetQueueUrl", properties);
    return described(QueueUrl, properties.QueueName, context);
  },
  async update({ id: QueueUrl, properties }, previous, { cloud }) {
    const Attributes = pick(withResets(properties, previous, DEFAULTS), SETTINGS);
    if (Object.keys(Attributes).length > 0) await cloud.call("sqs", "SetQueueAttributes", { QueueUrl, Attributes });
  },
  tagged: ({ id }) => ["sqs", id],
  delete: ({ id: QueueUrl }, { cloud }) => cloud.call("sqs", "DeleteQueue", { QueueUrl }),
};

const setPolicy: SetPolicy = (QueueUrl, policy, { cloud }) =>
  cloud.call("sqs", "SetQueueAttributes", { QueueUrl, Attributes: { Policy: policy ?? "" } });

export const SQS_TYPES: ResourceTypes = {
  "AWS::SQS::Queue": queue,
  "AWS::SQS::QueuePolicy": policyType("Queues", setPolicy),
  "AWS::SQS::QueueInlinePolicy": policyType("Queue", setPolicy),
};
