// What a server holds, for `millrace status`.
import { lastPartOf } from "../core/aws/arn.ts";
import type { Operation, Outputs, Service } from "../deploy/cloud.ts";
import type { Properties } from "../deploy/values.ts";
import { readStacks } from "./engine-client.ts";
import type { RemoteCloud } from "./remote-cloud.ts";

/** Of each kind. A server can hold far more than a terminal can show. */
const MAX = 50;

export interface Page<T> {
  items: T[];
  more: boolean;
}

export type Inventory = Awaited<ReturnType<typeof readInventory>>;

export async function readInventory(cloud: RemoteCloud) {
  const stacks = await readStacks(cloud.config);
  const own = await cloud.ownServices();
  /** What a forwarded server holds is not Millrace's, and that server may be down. */
  const list = async <S extends Service, O extends Operation<S>>(
    service: S,
    operation: O,
    input: Properties,
  ): Promise<Partial<Outputs[S][O]>> => (own.has(service) ? cloud.call(service, operation, input) : {});

  const { Functions, NextMarker } = await list("lambda", "ListFunctions", { MaxItems: MAX });
  const queues = await list("sqs", "ListQueues", { MaxResults: MAX });
  const topics = await list("sns", "ListTopics", {});
  const streams = await list("kinesis", "ListStreams", { Limit: MAX });
  const tables = await list("dynamodb", "ListTables", { Limit: MAX });
  const buckets = await list("s3", "ListBuckets", { MaxBuckets: MAX, BucketRegion: cloud.region });
  const firehoses = await list("firehose", "ListDeliveryStreams", { Limit: MAX });
  const machines = await list("step-functions", "ListStateMachines", { maxResults: MAX });
  const buses = await list("events", "ListEventBuses", { Limit: MAX });
  const schedules = await list("scheduler", "ListSchedules", { MaxResults: MAX });
  const pipes = await list("pipes", "ListPipes", { Limit: MAX });
  const parameters = await list("ssm", "DescribeParameters", { MaxResults: MAX });
  const secrets = await list("secrets-manager", "ListSecrets", { MaxResults: MAX });
  const AlarmTypes = ["MetricAlarm", "CompositeAlarm"];
  const alarms = await list("metrics", "DescribeAlarms", { MaxRecords: MAX, AlarmTypes });
  const ruled = await pageOf(buses.EventBuses, buses.NextToken, async ({ Name: name = "" }) => {
    const { Rules = [], NextToken } = await cloud.call("events", "ListRules", { EventBusName: name });
    return { name, rules: Rules.length, hasMoreRules: NextToken !== undefined };
  });
  return {
    stacks: await pageOf(stacks, false, ({ name, resources, outputs, secretOutputs, skipped = [] }) => ({
      name,
      resources: resources.length,
      outputs,
      secretOutputs,
      skipped,
      urls: Object.fromEntries(resources.flatMap(({ logicalId, url }) => (url ? [[logicalId, url]] : []))),
    })),
    functions: await pageOf(Functions, NextMarker, (item) => ({
      name: item.FunctionName ?? "",
      runtime: item.Runtime ?? "",
      memoryMb: item.MemorySize ?? 0,
      timeoutSeconds: item.Timeout ?? 0,
    })),
    durableFunctions: await pageOf(
      Functions?.filter(({ DurableConfig }) => DurableConfig),
      NextMarker,
      async ({ FunctionName = "" }) => {
        const page = await cloud.call("lambda", "ListDurableExecutionsByFunction", {
          FunctionName,
          Statuses: ["RUNNING"],
        });
        return { name: FunctionName, running: page.DurableExecutions?.length ?? 0, hasMore: !!page.NextMarker };
      },
    ),
    queues: await pageOf(queues.QueueUrls, queues.NextToken, async (QueueUrl) => {
      const { Attributes = {} } = await cloud.call("sqs", "GetQueueAttributes", { QueueUrl, AttributeNames: ["All"] });
      return {
        name: QueueUrl.replace(/.*\//, ""),
        waiting: Number(Attributes.ApproximateNumberOfMessages),
        inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible),
        delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed),
      };
    }),
    topics: await pageOf(topics.Topics, topics.NextToken, async ({ TopicArn = "" }) => {
      const { Attributes } = await cloud.call("sns", "GetTopicAttributes", { TopicArn });
      return { name: lastPartOf(TopicArn), subscriptions: Number(Attributes?.SubscriptionsConfirmed) };
    }),
    streams: await pageOf(streams.StreamNames, streams.HasMoreStreams, async (name) => {
      const { StreamDescriptionSummary: summary } = await cloud.call("kinesis", "DescribeStreamSummary", {
        StreamName: name,
      });
      return { name, mode: summary?.StreamModeDetails?.StreamMode ?? "", shards: summary?.OpenShardCount ?? 0 };
    }),
    tables: await pageOf(tables.TableNames, tables.LastEvaluatedTableName, async (name) => {
      const { Table } = await cloud.call("dynamodb", "DescribeTable", { TableName: name });
      return { name, items: Table?.ItemCount ?? 0 };
    }),
    buckets: await pageOf(buckets.Buckets, buckets.ContinuationToken, async ({ Name: name = "" }) => {
      const { Status = "Off" } = await cloud.call("s3", "GetBucketVersioning", { Bucket: name });
      return { name, versioning: Status };
    }),
    firehoses: await pageOf(firehoses.DeliveryStreamNames, firehoses.HasMoreDeliveryStreams, async (name) => {
      const { DeliveryStreamDescription: stream } = await cloud.call("firehose", "DescribeDeliveryStream", {
        DeliveryStreamName: name,
      });
      return { name, bucket: lastPartOf(stream?.Destinations?.[0]?.S3DestinationDescription?.BucketARN ?? "") };
    }),
    // The default bus is always there, and counts only once it is used.
    buses: { ...ruled, items: ruled.items.filter(({ name, rules }) => name !== "default" || rules > 0) },
    schedules: await pageOf(schedules.Schedules, schedules.NextToken, ({ GroupName, Name, State = "", Target }) => ({
      name: `${GroupName}/${Name}`,
      state: State,
      target: Target?.Arn ?? "",
    })),
    pipes: await pageOf(pipes.Pipes, pipes.NextToken, ({ Name = "", CurrentState = "", Source = "", Target = "" }) => ({
      name: Name,
      state: CurrentState,
      source: Source,
      target: Target,
    })),
    parameters: await pageOf(parameters.Parameters, parameters.NextToken, ({ Name = "", Type = "", Version = 0 }) => ({
      name: Name,
      type: Type,
      version: Version,
    })),
    secrets: await pageOf(secrets.SecretList, secrets.NextToken, ({ Name = "", RotationEnabled = false }) => ({
      name: Name,
      rotates: RotationEnabled,
    })),
    alarms: await pageOf(
      [...(alarms.CompositeAlarms ?? []), ...(alarms.MetricAlarms ?? [])],
      alarms.NextToken,
      ({ AlarmName = "", StateValue = "" }) => ({ name: AlarmName, state: StateValue }),
    ),
    stateMachines: await pageOf(machines.stateMachines, machines.nextToken, ({ name = "", type = "" }) => ({
      name,
      type,
    })),
  };
}

async function pageOf<T, U>(all: T[] = [], next: unknown, describe: (item: T) => U | Promise<U>): Promise<Page<U>> {
  return { items: await Promise.all(all.slice(0, MAX).map(describe)), more: !!next || all.length > MAX };
}
