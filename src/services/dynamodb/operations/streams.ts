// The DynamoDB Streams API.
import type { _Record, GetShardIteratorInput } from "@aws-sdk/client-dynamodb-streams";
import { formatArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Implementation, OperationName } from "../../../core/calls/api.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { Position } from "../../../polling/stream/source.ts";
import type { DynamoDbContext } from "../context.ts";
import { invalid, notFound } from "../errors.ts";
import type { EventContent } from "../streams/item-event.ts";
import { decodeIterator, encodeIterator, ITERATOR_LIFE_MS } from "../streams/iterators.ts";
import { readRecords } from "../streams/source.ts";
import {
  findStream,
  headOf,
  labelOf,
  positionOf,
  RETENTION_MS,
  type Stream,
  sequenceNumberOf,
  shardIdOf,
} from "../streams/stream.ts";
import { checkTableName, tableArn, tableArnIn, tableNameIn } from "../tables/names.ts";
import { toSdkItem } from "../values/convert.ts";

type Serves<Name extends OperationName<"dynamodb-streams">> = Implementation<"dynamodb-streams", Name, DynamoDbContext>;

const ITERATOR_TYPES = ["AFTER_SEQUENCE_NUMBER", "LATEST", "AT_SEQUENCE_NUMBER", "TRIM_HORIZON"];

export const listStreams: Serves<"ListStreams"> = async ({ db }, input, call) => {
  const { TableName, Limit = 100, ExclusiveStartStreamArn = "" } = input;
  if (TableName !== undefined) checkTableName(TableName);
  checkConstraints([["limit", Limit, { min: 1, max: 100 }]]);
  const prefix = TableName ? `${tableArn(TableName, call)}/` : formatArn("dynamodb", call.region, "table/");
  const sql = "SELECT arn FROM dynamodb_streams WHERE arn > ? AND arn > ? AND arn < ? ORDER BY arn LIMIT ?";
  const rows = await (call.tx ?? db).all<Stream>(sql, ExclusiveStartStreamArn, prefix, `${prefix}~`, Limit + 1);
  const Streams = rows.slice(0, Limit).map(({ arn }) => namesOf(arn));
  return { Streams, LastEvaluatedStreamArn: rows.length > Limit ? Streams.at(-1)?.StreamArn : undefined };
};

export const describeStream: Serves<"DescribeStream"> = async (context, input, call) => {
  checkConstraints([["limit", input.Limit, { min: 1, max: 100 }]]);
  const stream = await requireStream(context, input.StreamArn, call);
  const isOpen = stream.closed_ms === null;
  const shard = {
    ShardId: shardIdOf(stream),
    SequenceNumberRange: {
      StartingSequenceNumber: sequenceNumberOf({ atMs: stream.created_ms, seq: 0 }),
      EndingSequenceNumber: isOpen ? undefined : sequenceNumberOf(headOf(stream)),
    },
  };
  return {
    StreamDescription: {
      ...namesOf(stream.arn),
      StreamStatus: isOpen ? "ENABLED" : "DISABLED",
      StreamViewType: stream.view_type,
      CreationRequestDateTime: new Date(stream.created_ms),
      KeySchema: JSON.parse(stream.key_schema),
      // The filter asks for a shard's children, and the one shard has none.
      Shards: input.ShardFilter || shard.ShardId <= (input.ExclusiveStartShardId ?? "") ? [] : [shard],
    },
  };
};

export const getShardIterator: Serves<"GetShardIterator"> = async (context, input, call) => {
  checkConstraints([
    ["shardIteratorType", input.ShardIteratorType, { oneOf: ITERATOR_TYPES }],
    ["sequenceNumber", input.SequenceNumber, { min: 21, max: 40 }],
  ]);
  const stream = await requireStream(context, input.StreamArn, call);
  if (input.ShardId !== shardIdOf(stream))
    throw new AwsError("ResourceNotFoundException", "Requested resource not found: Shard does not exist");
  const nowMs = context.clock.nowMs();
  return { ShardIterator: encodeIterator({ arn: stream.arn, after: startOf(stream, input, nowMs), madeMs: nowMs }) };
};

export const getRecords: Serves<"GetRecords"> = async (context, input, call) => {
  const { ShardIterator, Limit = 1000 } = input;
  checkConstraints([["limit", Limit, { min: 1, max: 1000 }]]);
  const { arn, after, madeMs } = decodeIterator(ShardIterator);
  const nowMs = context.clock.nowMs();
  if (nowMs - madeMs > ITERATOR_LIFE_MS)
    throw new AwsError(
      "ExpiredIteratorException",
      "Iterator expired. A shard iterator expires 15 minutes after it is made.",
    );
  const stream = await requireStream(context, arn, call);
  const { records, next, ended } = await readRecords(
    call.tx ?? context.db,
    stream,
    after,
    { records: Limit, bytes: MIB },
    nowMs,
  );
  return {
    Records: records.map(({ data }) => toSdkRecord(data)),
    NextShardIterator: ended ? undefined : encodeIterator({ arn, after: next, madeMs: nowMs }),
  };
};

async function requireStream({ db }: DynamoDbContext, arn: string, call: Call): Promise<Stream> {
  if (!tableArnIn(arn) || !arn.includes("/stream/")) throw invalid("Invalid StreamArn");
  const stream = await findStream(call.tx ?? db, arn);
  if (!stream) throw notFound(`Stream: ${arn}`);
  return stream;
}

function namesOf(arn: string): { StreamArn: string; StreamLabel: string; TableName: string } {
  return { StreamArn: arn, StreamLabel: labelOf(arn), TableName: tableNameIn(arn) };
}

function startOf(
  stream: Stream,
  { ShardIteratorType: type, SequenceNumber }: Input<GetShardIteratorInput>,
  nowMs: number,
): Position {
  if (type.endsWith("_NUMBER") !== (SequenceNumber !== undefined)) {
    throw invalid(
      "Must either specify (1) AT_SEQUENCE_NUMBER or AFTER_SEQUENCE_NUMBER and a SequenceNumber or (2) TRIM_HORIZON or LATEST and no SequenceNumber",
    );
  }
  if (SequenceNumber === undefined) return type === "LATEST" ? headOf(stream) : { atMs: 0, seq: 0 };
  const position = positionOf(SequenceNumber);
  if (!position || position.seq > stream.last_seq || position.atMs < stream.created_ms)
    throw invalid(`Invalid SequenceNumber for the shard: ${SequenceNumber}`);
  if (position.seq > 0 && position.atMs < nowMs - RETENTION_MS)
    throw new AwsError(
      "TrimmedDataAccessException",
      "The operation attempted to read past the oldest stream record in a shard.",
    );
  return type === "AT_SEQUENCE_NUMBER" ? { ...position, seq: position.seq - 1 } : position;
}

function toSdkRecord(data: Buffer): _Record {
  const record = JSON.parse(data.toString()) as EventContent & { dynamodb: { ApproximateCreationDateTime: number } };
  const { dynamodb, userIdentity } = record;
  return {
    ...record,
    userIdentity: userIdentity && { PrincipalId: userIdentity.principalId, Type: userIdentity.type },
    dynamodb: {
      ...dynamodb,
      ApproximateCreationDateTime: new Date(dynamodb.ApproximateCreationDateTime * 1000),
      Keys: toSdkItem(dynamodb.Keys),
      NewImage: toSdkItem(dynamodb.NewImage),
      OldImage: toSdkItem(dynamodb.OldImage),
    },
  };
}
