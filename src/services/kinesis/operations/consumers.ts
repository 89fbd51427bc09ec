import type * as Sdk from "@aws-sdk/client-kinesis";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Reader } from "../../../core/database/types.ts";
import { SECOND_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import { inUse, invalidArgument, limitExceeded, notFound, streamPhrase } from "../errors.ts";
import { checkArn, consumerArnOf, NAME, type StreamRef, streamArnIn, streamArnOf } from "../names.ts";
import { purposeOf } from "../reading/reader.ts";
import { findCommitment, inForce } from "../store/account.ts";
import { type Consumer, consumersOf, deleteConsumer, insertConsumer } from "../store/consumers.ts";
import { requireStream, type Stream } from "../store/streams.ts";
import { changeStream } from "../streams/changes.ts";
import { redeemListToken, toListPage } from "../streams/list-tokens.ts";
import { addTags } from "../streams/tagging.ts";

const MAX_CONSUMERS = 20;
const MAX_ADVANTAGE_CONSUMERS = 50;

type ConsumerRef = Input<Sdk.DescribeStreamConsumerInput>;

export const registerStreamConsumer: Serves<"RegisterStreamConsumer"> = (context, input, call) => {
  const name = input.ConsumerName;
  checkConstraints([["consumerName", name, NAME]]);
  return changeStream(context, input, call, async (stream, tx): Promise<Sdk.RegisterStreamConsumerOutput> => {
    const nowMs = context.clock.nowMs();
    const others = await consumersOf(tx, stream.id);
    if (others.some((other) => other.name === name)) {
      throw inUse(`Consumer ${name} under stream ${streamPhrase(stream.name)} already exists.`);
    }
    const advantage = stream.onDemand && inForce(await findCommitment(tx, stream.region), nowMs);
    const limit = advantage ? MAX_ADVANTAGE_CONSUMERS : MAX_CONSUMERS;
    if (others.length >= limit) {
      throw limitExceeded(`Stream ${streamPhrase(stream.name)} cannot have more than ${limit} consumers.`);
    }
    const { settings } = stream;
    settings.consumerSeconds = Math.max(Math.floor(nowMs / SECOND_MS), settings.consumerSeconds + 1);
    const arn = consumerArnOf(stream.arn, name, settings.consumerSeconds);
    const consumer = { arn, stream_id: stream.id, name, created_ms: nowMs };
    await insertConsumer(tx, consumer);
    if (input.Tags) await addTags(tx, arn, input.Tags);
    return { Consumer: { ...consumerView(consumer), ConsumerStatus: "CREATING" } };
  });
};

export const deregisterStreamConsumer: Serves<"DeregisterStreamConsumer"> = (context, input, call) => {
  return changeStream(context, streamOf(input, call), call, async (stream, tx) => {
    const consumer = await namedConsumer(tx, stream, input);
    await deleteConsumer(context.policies, tx, consumer);
    await context.budgets.forgetPurpose(tx, stream.id, purposeOf(consumer));
  });
};

export const describeStreamConsumer: Serves<"DescribeStreamConsumer"> = async ({ db }, input, call) => {
  const reader = call.tx ?? db;
  const stream = await requireStream(reader, streamArnOf(streamOf(input, call), call));
  return {
    ConsumerDescription: { ...consumerView(await namedConsumer(reader, stream, input)), StreamARN: stream.arn },
  };
};

export const listStreamConsumers: Serves<"ListStreamConsumers"> = async ({ db, clock }, input, call) => {
  const { MaxResults: size = 100, NextToken } = input;
  checkConstraints([["maxResults", size, { min: 1, max: 10_000 }]]);
  const [after] = NextToken === undefined ? [""] : redeemListToken<[string]>(NextToken, [""], clock.nowMs());
  const reader = call.tx ?? db;
  const stream = await requireStream(reader, streamArnOf(input, call));
  const found = (await consumersOf(reader, stream.id)).filter(({ name }) => name > after);
  const { items, nextToken } = toListPage(found, size, clock.nowMs(), ({ name }) => [name]);
  return { Consumers: items.map(consumerView), NextToken: nextToken };
};

function streamOf({ StreamARN, ConsumerName, ConsumerARN }: ConsumerRef, call: Call): StreamRef {
  checkConstraints([["consumerName", ConsumerName, NAME]]);
  if (ConsumerARN !== undefined) {
    checkArn("consumerARN", ConsumerARN, call);
    return { StreamARN: StreamARN ?? streamArnIn(ConsumerARN) };
  }
  if (StreamARN !== undefined && ConsumerName !== undefined) return { StreamARN };
  throw invalidArgument("Either ConsumerARN, or both StreamARN and ConsumerName, must be provided.");
}

async function namedConsumer(reader: Reader, stream: Stream, ref: ConsumerRef): Promise<Consumer> {
  const consumer = (await consumersOf(reader, stream.id)).find(
    ({ arn, name }) => arn === (ref.ConsumerARN ?? arn) && name === (ref.ConsumerName ?? name),
  );
  if (consumer) return consumer;
  throw notFound(`Consumer ${ref.ConsumerName ?? ref.ConsumerARN} of stream ${streamPhrase(stream.name)} not found.`);
}

function consumerView({ name, arn, created_ms }: Omit<Consumer, "id">): Sdk.Consumer {
  return {
    ConsumerName: name,
    ConsumerARN: arn,
    ConsumerStatus: "ACTIVE",
    ConsumerCreationTimestamp: new Date(created_ms),
  };
}
