import type * as Sdk from "@aws-sdk/client-kinesis";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { dryRunPassed, invalidArgument, rateExceededMessage, THROTTLED } from "../errors.ts";
import type { PutOperation } from "../metrics.ts";
import { type StreamRef, shardIdOf, streamArnOf } from "../names.ts";
import { SEQUENCE_NUMBER, sequenceNumbersAt } from "../sequence-numbers.ts";
import { requireStream, type Stream } from "../store/streams.ts";
import { encryptionOf } from "../streams/views.ts";
import { HASH_KEY, hashFromDecimal, hashOfPartitionKey } from "../writing/hash-keys.ts";
import { type NewRecord, type Placed, refusalOf } from "../writing/writer.ts";

const MAX_REQUEST_BYTES = 10 * MIB;
const MAX_KEY_CHARS = 256;

export const putRecord: Serves<"PutRecord"> = async (context, input, call) => {
  // This member asks for a higher sequence number than the one it names, which every new record gets anyway.
  checkConstraints([["sequenceNumberForOrdering", input.SequenceNumberForOrdering, SEQUENCE_NUMBER]]);
  const { stream, entries } = await write(context, "PutRecord", input, [toRecord(input, call)], call);
  const [{ ShardId, SequenceNumber, ErrorCode, ErrorMessage = "" } = {}] = entries;
  if (ErrorCode) throw new AwsError(ErrorCode, ErrorMessage);
  return { ShardId, SequenceNumber, EncryptionType: encryptionOf(stream) };
};

export const putRecords: Serves<"PutRecords"> = async (context, input, call) => {
  checkConstraints([["records", input.Records, { min: 1, max: 500, sensitive: true }]]);
  const records = input.Records.map((entry, index) => toRecord(entry, call, index));
  if (sumOf(records, ({ bytes }) => bytes) > MAX_REQUEST_BYTES) {
    throw invalidArgument("Records size exceeds 10 MB limit");
  }
  const { stream, entries } = await write(context, "PutRecords", input, records, call);
  return {
    FailedRecordCount: entries.filter((entry) => entry.ErrorCode).length,
    Records: entries,
    EncryptionType: encryptionOf(stream),
  };
};

async function write(
  { db, append }: KinesisContext,
  operation: PutOperation,
  input: StreamRef & { DryRun?: boolean | undefined },
  records: NewRecord[],
  call: Call,
): Promise<{ stream: Stream; entries: Sdk.PutRecordsResultEntry[] }> {
  const put = { operation, streamArn: streamArnOf(input, call), records, startedMs: performance.now() };
  if (input.DryRun) throw refusalOf(await requireStream(call.tx ?? db, put.streamArn), put) ?? dryRunPassed();
  const outcome = await append(put, call.tx);
  if (outcome instanceof AwsError) throw outcome;
  return { stream: outcome.stream, entries: resultEntries(outcome.stream, outcome.placed) };
}

/** `index` is the entry's place in PutRecords. */
function toRecord(entry: Input<Sdk.PutRecordsRequestEntry>, { trace }: Call, index?: number): NewRecord {
  const { Data: data, PartitionKey: partitionKey, ExplicitHashKey } = entry;
  const plainlyValid = partitionKey && partitionKey.length <= MAX_KEY_CHARS && data.length <= MAX_REQUEST_BYTES;
  if (!plainlyValid || ExplicitHashKey !== undefined) checkEntry(entry, index);
  let hashKey: string | undefined;
  if (ExplicitHashKey !== undefined) {
    hashKey = hashFromDecimal(ExplicitHashKey);
    if (hashKey === undefined) {
      throw invalidArgument(
        `Invalid ExplicitHashKey. ExplicitHashKey must be in the range: [0, 2^128-1]. Specified value was ${ExplicitHashKey}`,
      );
    }
  } else if (partitionKey !== undefined) {
    hashKey = hashOfPartitionKey(partitionKey);
  }
  return { data, partitionKey, hashKey, bytes: data.length + Buffer.byteLength(partitionKey ?? ""), trace };
}

function checkEntry({ Data, PartitionKey, ExplicitHashKey }: Input<Sdk.PutRecordsRequestEntry>, index?: number): void {
  const path = index === undefined ? "" : `records.${index + 1}.member.`;
  // The limit is in characters, and a character can take two units of a string.
  const keyFits = PartitionKey && PartitionKey.length <= 2 * MAX_KEY_CHARS && [...PartitionKey].length <= MAX_KEY_CHARS;
  checkConstraints([
    [`${path}partitionKey`, keyFits ? undefined : PartitionKey, { min: 1, max: MAX_KEY_CHARS }],
    [`${path}data`, Data, { max: MAX_REQUEST_BYTES, sensitive: true }],
    [`${path}explicitHashKey`, ExplicitHashKey, HASH_KEY],
  ]);
}

function resultEntries({ id, name }: Stream, placed: Placed[]): Sdk.PutRecordsResultEntry[] {
  const numberOf = sequenceNumbersAt(id, placed.find(({ position }) => position)?.position?.atMs ?? 0);
  return placed.map(({ shard, position, refusal }) => {
    const ShardId = shardIdOf(shard);
    if (position) return { ShardId, SequenceNumber: numberOf(ShardId, position.seq) };
    if (refusal === "throttled") return { ErrorCode: THROTTLED, ErrorMessage: rateExceededMessage(ShardId, name) };
    return { ErrorCode: "InternalFailure", ErrorMessage: "Internal service failure." };
  });
}
