import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-firehose";
import { ACCOUNT_ID, parseArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { deleteProgress } from "../../../polling/stream/checkpoints.ts";
import { findStart } from "../../../polling/stream/kinds.ts";
import { type BufferRow, remove } from "../buffers.ts";
import type { FirehoseContext, Serves } from "../context.ts";
import { checkedDestination, type Destination } from "../destination.ts";
import { invalidArgument, streamNotFound, unsupported } from "../errors.ts";
import {
  checkedArn,
  type Definition,
  lockStream,
  requireStream,
  type Stream,
  saveStream,
  streamArn,
} from "../streams.ts";
import { tagDeliveryStream } from "./tags.ts";

const DESTINATION_ID = "destinationId-000000000001";

interface Named {
  DeliveryStreamName: string;
}

export const createDeliveryStream: Serves<"CreateDeliveryStream"> = async (context, input, call) => {
  const { core, pollers } = context;
  const { DeliveryStreamName, Tags = [], DeliveryStreamEncryptionConfigurationInput: encryption } = input;
  const arn = checkedArn(DeliveryStreamName, call);
  const destination = checkedDestination(...onlyDestination(input, "Configuration"));
  await pollers.change(call.tx, async (tx) => {
    const source = await sourceOf(context, input, tx);
    const [id, definition]: [string, Definition] = [
      randomUUID(),
      { createdMs: core.clock.nowMs(), destination, source, encryption },
    ];
    const sql =
      "INSERT INTO firehose_streams (id, arn, version, polls, definition) VALUES (?, ?, 1, ?, ?) ON CONFLICT (arn) DO NOTHING";
    if (!(await tx.run(sql, id, arn, source ? 1 : 0, JSON.stringify(definition)))) {
      throw new AwsError(
        "ResourceInUseException",
        `Firehose ${DeliveryStreamName} under accountId ${ACCOUNT_ID} already exists`,
      );
    }
    await tagDeliveryStream(context, { DeliveryStreamName, Tags }, { ...call, tx });
    if (source) pollers.announce(tx, id);
  });
  return { DeliveryStreamARN: arn };
};

export const deleteDeliveryStream: Serves<"DeleteDeliveryStream"> = async (context, input, call) => {
  const { core, pollers } = context;
  await withStream(context, input, call, async (tx, { id, arn, source }) => {
    tx.useReserve();
    for (const buffer of await tx.all<BufferRow>("SELECT id FROM firehose_buffers WHERE stream_id = ?", id)) {
      await remove(core, tx, buffer.id);
    }
    await tx.run("DELETE FROM firehose_streams WHERE id = ?", id);
    await deleteProgress(tx, id);
    await deleteTags(tx, arn);
    if (source) pollers.announce(tx, id);
  });
};

export async function describeDeliveryStream({ core }: FirehoseContext, input: Named, call: Call): Promise<object> {
  const stream = await requireStream(call.tx ?? core.db, input.DeliveryStreamName, call);
  const { destination, source, encryption, updatedMs } = stream;
  const description = { ...destination, S3BackupDescription: destination.S3BackupConfiguration };
  const CreateTimestamp = new Date(stream.createdMs);
  return {
    DeliveryStreamDescription: {
      DeliveryStreamName: stream.name,
      DeliveryStreamARN: stream.arn,
      DeliveryStreamStatus: "ACTIVE",
      DeliveryStreamType: source ? "KinesisStreamAsSource" : "DirectPut",
      DeliveryStreamEncryptionConfiguration: { ...encryption, Status: encryption ? "ENABLED" : "DISABLED" },
      VersionId: String(stream.version),
      CreateTimestamp,
      LastUpdateTimestamp: updatedMs === undefined ? undefined : new Date(updatedMs),
      Source: source && {
        KinesisStreamSourceDescription: {
          KinesisStreamARN: source.arn,
          RoleARN: source.roleArn,
          DeliveryStartTimestamp: CreateTimestamp,
        },
      },
      Destinations: [
        {
          DestinationId: DESTINATION_ID,
          S3DestinationDescription: description,
          ExtendedS3DestinationDescription: description,
        },
      ],
      HasMoreDestinations: false,
    },
  };
}

export const listDeliveryStreams: Serves<"ListDeliveryStreams"> = async (
  { core },
  { Limit = 10, DeliveryStreamType: type, ExclusiveStartDeliveryStreamName: after },
  call,
) => {
  checkConstraints([["limit", Limit, { min: 1, max: 10_000 }]]);
  const first = streamArn(call.region, "");
  const polls = type === undefined ? [0, 1] : [["DirectPut", "KinesisStreamAsSource"].indexOf(type)];
  const sql = "SELECT arn FROM firehose_streams WHERE arn > ? AND arn < ? AND polls = ANY(?) ORDER BY arn LIMIT ?";
  const rows = await (call.tx ?? core.db).all<{ arn: string }>(
    sql,
    after ? checkedArn(after, call) : first,
    `${first}~`,
    polls,
    Limit + 1,
  );
  return {
    DeliveryStreamNames: rows.slice(0, Limit).map(({ arn }) => arn.slice(first.length)),
    HasMoreDeliveryStreams: rows.length > Limit,
  };
};

/** What the update leaves out stays as it is. */
export const updateDestination: Serves<"UpdateDestination"> = async (context, input, call) => {
  const [{ S3BackupUpdate, ...update }, path] = onlyDestination<Input<Sdk.ExtendedS3DestinationUpdate>>(
    input,
    "Update",
  );
  await withStream(context, input, call, async (tx, stream) => {
    const { name, version, destination: old } = stream;
    if (input.DestinationId !== DESTINATION_ID)
      throw invalidArgument(`Destination Id ${input.DestinationId} not found`);
    if (input.CurrentDeliveryStreamVersionId !== String(version)) {
      const message = `Cannot update firehose: ${name} since the current version id: ${version} and specified version id: ${input.CurrentDeliveryStreamVersionId} do not match`;
      throw new AwsError("ConcurrentModificationException", message);
    }
    const S3BackupConfiguration = S3BackupUpdate
      ? { RoleARN: old.RoleARN, BucketARN: old.BucketARN, ...old.S3BackupConfiguration, ...S3BackupUpdate }
      : old.S3BackupConfiguration;
    const destination = checkedDestination({ ...old, ...update, S3BackupConfiguration } as Destination, path);
    await saveStream(tx, { ...stream, destination, version: version + 1, updatedMs: context.core.clock.nowMs() });
  });
};

export const startDeliveryStreamEncryption: Serves<"StartDeliveryStreamEncryption"> = (context, input, call) => {
  const encryption = input.DeliveryStreamEncryptionConfigurationInput ?? { KeyType: "AWS_OWNED_CMK" };
  return withStream(context, input, call, (tx, stream) => saveStream(tx, { ...stream, encryption }));
};

export const stopDeliveryStreamEncryption: Serves<"StopDeliveryStreamEncryption"> = (context, input, call) => {
  return withStream(context, input, call, (tx, stream) => saveStream(tx, { ...stream, encryption: undefined }));
};

function withStream(
  { pollers }: FirehoseContext,
  { DeliveryStreamName: name }: Named,
  call: Call,
  change: (tx: Tx, stream: Stream) => Promise<void>,
): Promise<void> {
  return pollers.change(call.tx, async (tx) => {
    const stream = await lockStream(tx, checkedArn(name, call));
    if (!stream) throw streamNotFound(name);
    await change(tx, stream);
  });
}

/** The request's one destination, and its member's name as messages write it. */
function onlyDestination<Given = Destination>(input: object, ending: "Configuration" | "Update"): [Given, string] {
  const given = Object.entries(input).filter(([name, value]) => name.endsWith(`Destination${ending}`) && value);
  const other = given.find(([name]) => !/^(?:Extended)?S3/.test(name));
  if (other) throw unsupported(`the ${other[0].replace(`Destination${ending}`, "")} destination`);
  const [only, second] = given;
  if (!only || second) throw invalidArgument("Exactly one destination configuration is supported for a Firehose");
  return [only[1] as Given, only[0].replace(/^./, (letter) => letter.toLowerCase())];
}

async function sourceOf(
  { core }: FirehoseContext,
  input: Input<Sdk.CreateDeliveryStreamInput>,
  tx: Tx,
): Promise<Definition["source"]> {
  const { DeliveryStreamType: type = "DirectPut", KinesisStreamSourceConfiguration: kinesis } = input;
  if (type !== "DirectPut" && type !== "KinesisStreamAsSource") throw unsupported(`the source type ${type}`);
  if ((type === "DirectPut") !== (kinesis === undefined)) {
    throw invalidArgument(
      "KinesisSourceStreamConfig is required for, and only applicable to, the KinesisStreamAsSource stream type.",
    );
  }
  if (!kinesis) return undefined;
  const { KinesisStreamARN: arn, RoleARN: roleArn } = kinesis;
  const start = parseArn(arn)?.service === "kinesis" ? await findStart(core, arn, "LATEST", tx) : undefined;
  if (!start) throw invalidArgument(`Kinesis stream ${arn} under account ${ACCOUNT_ID} not found.`);
  return { arn, roleArn, start };
}
