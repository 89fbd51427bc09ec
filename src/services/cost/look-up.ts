// What the report needs to know about resources as they are now. None of these calls is billed.

import { regionOfArn } from "../../core/aws/arn.ts";
import type { ApiName, OperationName, ReplyOf, RequestOf } from "../../core/calls/api.ts";
import { asMillrace } from "../../core/calls/call.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import { AwsError, orRefusal } from "../../core/errors.ts";
import { USAGE_NAMESPACE } from "../../core/meter/meter.ts";
import { USAGE } from "../../core/meter/usage.ts";
import type { Core } from "../../core/service.ts";
import { sumOf } from "../../core/values/lists.ts";

export interface StreamFacts {
  onDemand: boolean;
  retentionHours: number;
  consumers: number;
}

/** Undefined if the resource is gone. */
async function ask<Name extends ApiName, Called extends OperationName<Name>>(
  core: Core,
  arn: string,
  api: Name,
  operation: Called,
  input: RequestOf<Name, Called>,
): Promise<ReplyOf<Name, Called> | undefined> {
  const reply = await orRefusal(dispatch(core, api, operation, input, asMillrace(regionOfArn(arn))));
  return reply instanceof AwsError ? undefined : reply;
}

export async function streamFacts(core: Core, arn: string): Promise<StreamFacts | undefined> {
  const reply = await ask(core, arn, "kinesis", "DescribeStreamSummary", { StreamARN: arn });
  const stream = reply?.StreamDescriptionSummary;
  return (
    stream && {
      onDemand: stream.StreamModeDetails?.StreamMode === "ON_DEMAND",
      retentionHours: stream.RetentionPeriodHours ?? 0,
      consumers: stream.ConsumerCount ?? 0,
    }
  );
}

/** With its indexes, and the 100 bytes that AWS adds for each item and entry. */
export async function tableBytes(core: Core, arn: string): Promise<number> {
  const { Table = {} } = (await ask(core, arn, "dynamodb", "DescribeTable", { TableName: arn })) ?? {};
  const indexes = [...(Table.GlobalSecondaryIndexes ?? []), ...(Table.LocalSecondaryIndexes ?? [])];
  const parts = [{ ItemCount: Table.ItemCount, IndexSizeBytes: Table.TableSizeBytes }, ...indexes];
  return sumOf(parts, ({ ItemCount = 0, IndexSizeBytes = 0 }) => IndexSizeBytes + 100 * ItemCount);
}

/** By ARN. A bucket's has no region, but the meter knows where its latest requests were counted. */
export async function bucketRegions({ db }: Core): Promise<Map<string, string>> {
  const rows = await db.all<{ dimensions: string; region: string }>(
    "SELECT dimensions, region FROM meter_series WHERE namespace = ? AND name = ANY(?) ORDER BY last_ms",
    USAGE_NAMESPACE,
    [USAGE.s3WriteRequests, USAGE.s3ReadRequests],
  );
  return new Map(rows.map(({ dimensions, region }) => [JSON.parse(dimensions).Resource, region]));
}

/** Whether it is a Standard machine whose definition an Express one would accept. */
export async function couldBeExpress(core: Core, arn: string): Promise<boolean> {
  const api = "step-functions";
  const machine = await ask(core, arn, api, "DescribeStateMachine", { stateMachineArn: arn });
  if (machine?.type !== "STANDARD") return false;
  const input = { definition: machine.definition, type: "EXPRESS" as const };
  const verdict = await ask(core, arn, api, "ValidateStateMachineDefinition", input);
  return verdict?.result === "OK";
}
