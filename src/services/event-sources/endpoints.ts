// The checks that a mapping's function, source and failure destination exist and suit it.

import { parseArn } from "../../core/aws/arn.ts";
import { asMillrace, type Caller } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import { joinsTransaction } from "../../core/delivery/deliver.ts";
import { targetExists } from "../../core/delivery/target-exists.ts";
import { AwsError, asUnserved, orRefusal } from "../../core/errors.ts";
import { authorize } from "../../core/permissions/authorize.ts";
import type { Core } from "../../core/service.ts";
import { MINUTE_MS } from "../../core/time/clock.ts";
import { pollingNeeds } from "../../polling/access.ts";
import type { StreamStart } from "../../polling/feed.ts";
import { isFifo, visibilitySeconds } from "../../polling/queue/messages.ts";
import { findStart, isForwardedStream, isTableStream } from "../../polling/stream/kinds.ts";
import type { FunctionSummary } from "../lambda/port.ts";
import { invalidValue } from "./errors.ts";
import { type SettingsRequest, sourceKindOf } from "./settings.ts";

export interface Lookup {
  core: Core;
  region: string;
  tx: Tx;
}

export async function requireFunction({ core, region, tx }: Lookup, name: string): Promise<FunctionSummary> {
  const summary = await (await core.registry.port("lambda", tx)).describe(region, name, tx);
  if (!summary) throw invalidValue("Function does not exist");
  if (!summary.durable) return summary;
  // A mapping waits for the whole execution of a durable function.
  if (summary.qualifier === undefined)
    throw invalidValue("A mapping must name a version or an alias of a durable function.");
  if (summary.durable.ExecutionTimeout <= 900) return summary;
  throw invalidValue("A mapping cannot invoke a durable function with an executionTimeout greater than 15 minutes.");
}

function checkRegion({ region }: Lookup, arn: string): void {
  if (parseArn(arn)?.region !== region) throw invalidValue(`${arn} is not in the function's region, ${region}.`);
}

export async function checkSource(lookup: Lookup, arn: string, { timeoutSeconds }: FunctionSummary): Promise<void> {
  checkRegion(lookup, arn);
  if (sourceKindOf(arn) !== "queue") return;
  const seconds = await orRefusal(visibilitySeconds(lookup.core, arn, lookup.tx));
  if (seconds instanceof AwsError) {
    throw invalidValue(
      "Error occurred while ReceiveMessage. SQS Error Code: AWS.SimpleQueueService.NonExistentQueue. " +
        "SQS Error Message: The specified queue does not exist.",
    );
  }
  if (seconds < timeoutSeconds) {
    throw invalidValue(
      `Queue visibility timeout: ${seconds} seconds is less than Function timeout: ${timeoutSeconds} seconds`,
    );
  }
}

export async function checkAccess({ core }: Lookup, sourceArn: string, role: Caller): Promise<void> {
  for (const need of pollingNeeds(sourceArn)) {
    if (!((await orRefusal(authorize(core, role, [need]))) instanceof AwsError)) continue;
    const [service, action] = need.action.split(":");
    throw invalidValue(
      service === "sqs"
        ? `The function execution role does not have permissions to call ${action} on SQS`
        : `Cannot access stream ${sourceArn}. Please ensure the role can perform the GetRecords, GetShardIterator, DescribeStream, and ListShards Actions on your stream.`,
    );
  }
}

export async function streamStart(
  { core, tx }: Lookup,
  sourceArn: string,
  { StartingPosition, StartingPositionTimestamp }: SettingsRequest,
): Promise<StreamStart> {
  if (isForwardedStream(core, sourceArn))
    throw asUnserved(invalidValue("Millrace does not support the streams of a forwarded table."));
  if (StartingPosition === "AT_TIMESTAMP" && isTableStream(sourceArn)) {
    throw invalidValue(`Unsupported starting position for arn type: ${sourceArn}`);
  }
  // Real time counts too: callers take their "now" from it, and a manual clock stands still.
  if (Number(StartingPositionTimestamp) > Math.max(core.clock.nowMs(), Date.now()) + MINUTE_MS) {
    throw invalidValue("StartingPositionTimestamp cannot be in the future.");
  }
  if ((StartingPosition === "AT_TIMESTAMP") !== (StartingPositionTimestamp !== undefined)) {
    throw invalidValue("StartingPositionTimestamp must be given if, and only if, StartingPosition is AT_TIMESTAMP.");
  }
  const from = StartingPosition === "LATEST" ? StartingPosition : (StartingPositionTimestamp?.getTime() ?? 0);
  const start = await findStart(core, sourceArn, from, tx);
  if (!start) throw invalidValue(`Stream not found: ${sourceArn}`);
  return start;
}

export async function checkDestination(lookup: Lookup, arn: string): Promise<void> {
  const { core, region, tx } = lookup;
  const service = parseArn(arn)?.service;
  const isStandard = (service === "sqs" || service === "sns") && !isFifo(arn);
  if (!isStandard && service !== "s3") {
    throw invalidValue(`The destination ${arn} is invalid. It must be a standard queue, a standard topic or a bucket.`);
  }
  if (service !== "s3") checkRegion(lookup, arn);
  // Another server cannot be asked inside a transaction.
  if (!joinsTransaction(core, arn)) return;
  if (!(await targetExists(core, arn, asMillrace(region, tx))))
    throw invalidValue(`The destination ARN ${arn} is invalid.`);
}
