import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-firehose";
import { type Constraint, checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { KIB, MIB } from "../../../core/values/sizes.ts";
import type { FirehoseContext, Serves } from "../context.ts";
import { invalidArgument, streamNotFound } from "../errors.ts";
import { requireStream, type Stream } from "../streams.ts";

const RECORD_LIMITS = { max: 1000 * KIB, sensitive: true };
const MAX_BATCH_BYTES = 4 * MIB;

export const putRecord: Serves<"PutRecord"> = async (context, input, call) => {
  checkConstraints([["record.data", input.Record.Data, RECORD_LIMITS]]);
  const stream = await directStream(context, input.DeliveryStreamName, call);
  await store(context, stream, [input.Record], call);
  return { RecordId: randomUUID(), Encrypted: stream.encryption !== undefined };
};

export const putRecordBatch: Serves<"PutRecordBatch"> = async (context, { DeliveryStreamName, Records }, call) => {
  checkConstraints([["records", Records, { min: 1, max: 500, sensitive: true }]]);
  checkConstraints(
    Records.map(({ Data }, index): Constraint => [`records.${index + 1}.member.data`, Data, RECORD_LIMITS]),
  );
  if (sumOf(Records, ({ Data }) => Data.length) > MAX_BATCH_BYTES)
    throw invalidArgument("Records size exceeds 4 MB limit");
  const stream = await directStream(context, DeliveryStreamName, call);
  const fails = Records.map(() => context.core.chaos.strikes("firehose-put-failure", stream.arn));
  await store(
    context,
    stream,
    Records.filter((_, index) => !fails[index]),
    call,
  );
  return {
    FailedPutCount: fails.filter(Boolean).length,
    Encrypted: stream.encryption !== undefined,
    RequestResponses: fails.map((failed) =>
      failed ? { ErrorCode: "ServiceUnavailableException", ErrorMessage: "Slow down." } : { RecordId: randomUUID() },
    ),
  };
};

async function directStream({ core }: FirehoseContext, name: string, call: Call): Promise<Stream> {
  const stream = await requireStream(call.tx ?? core.db, name, call);
  if (!stream.source) return stream;
  throw invalidArgument("This operation is not permitted on KinesisStreamAsSource delivery stream type.");
}

async function store(
  { core, accept }: FirehoseContext,
  { arn, name }: Stream,
  given: Input<Sdk._Record>[],
  call: Call,
): Promise<void> {
  const trace = call.trace && core.tracer.keeps(call.trace) ? call.trace : null;
  const records = given.map(({ Data }) => ({ arrived_ms: core.clock.nowMs(), trace, origin: null, data: Data }));
  if (!(await accept({ arn, records }, call.tx))) throw streamNotFound(name);
}
