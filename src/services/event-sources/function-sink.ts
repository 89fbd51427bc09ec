import { asService } from "../../core/calls/call.ts";
import { AwsError, orRefusal } from "../../core/errors.ts";
import type { Core } from "../../core/service.ts";
import { toWholeSeconds } from "../../core/time/schedule.ts";
import { isObject, parseObject } from "../../core/values/json.ts";
import { describeFunctionError, idsOf, reportedFailures } from "../../polling/batches.ts";
import type { BatchResult, Sink, SinkBatch, StreamItem, WindowView } from "../../polling/feed.ts";
import type { InvocationResult, LambdaPort, Slot } from "../lambda/port.ts";
import { type Mapping, mappingArn } from "./mappings.ts";

/** Invokes a mapping's function, and reads its reply. */
export function functionSink(core: Core, lambda: LambdaPort, mapping: Mapping): Sink {
  const { region, functionArn: arn } = mapping;
  const acquire = (): Promise<Slot> => lambda.acquire(asService("lambda", mappingArn(mapping), undefined), arn);
  let lastRoleArn = "";

  async function invoke(slot: Slot, batch: SinkBatch): Promise<BatchResult> {
    const { items, attempt, shardId, window } = batch;
    if (shardId && items.length > 0) recordIteratorAge(core, mapping, items.at(-1) as StreamItem);
    const payload = Buffer.from(eventOf(mapping, batch));
    const options = { attempt, traces: window?.isFinal ? [window.trace] : items.map(({ trace }) => trace) };
    const answer = await orRefusal(slot.invoke(payload, options));
    if (answer instanceof AwsError) return { failure: { ids: idsOf(items), reason: answer.message } };
    const { requestId, executedVersion, functionError } = answer;
    const result = { ...readReply(mapping, batch, answer), invocation: { requestId, executedVersion, functionError } };
    // At once, so that no later record comes between the batch and its repeat.
    if (!result.failure && core.chaos.strikes("mapping-repeat", arn.split(":", 7).join(":"))) {
      await orRefusal(acquire().then((again) => again.invoke(payload, options)));
    }
    return result;
  }

  return {
    arn,
    async roleArn() {
      // A function that is gone keeps the last role that it had.
      lastRoleArn = (await lambda.describe(region, arn))?.roleArn ?? lastRoleArn;
      return lastRoleArn;
    },
    async reserve() {
      const slot = await acquire();
      return { take: (batch) => invoke(slot, batch), release: () => slot.release() };
    },
    whenFree: (signal) => lambda.whenCapacityFrees(region, arn, signal),
  };
}

function readReply({ settings }: Mapping, { items, window }: SinkBatch, result: InvocationResult): BatchResult {
  const { functionError, payload } = result;
  const allFailed = (reason: string): BatchResult => ({ failure: { ids: idsOf(items), reason } });
  if (functionError) return allFailed(describeFunctionError(payload));
  if (window?.isFinal) return {};
  const newState = window && parseObject(payload.toString())?.state;
  if (window && !isObject(newState))
    return allFailed("With a tumbling window, the reply must hold an object named state.");
  const state = window && JSON.stringify(newState);
  if (!settings.FunctionResponseTypes?.length) return { state };

  const reported = reportedFailures(payload.toString());
  if (reported?.length === 0) return { state };
  if (!reported) return allFailed('The reply is not of the form {"batchItemFailures": [{"itemIdentifier": "..."}]}.');
  const known = idsOf(items);
  const stranger = reported.find((id) => !known.has(id));
  if (stranger !== undefined) return allFailed(`batchItemFailures names "${stranger}", which is not in the batch.`);
  return { state, failure: { ids: new Set(reported), reason: "The function named them in batchItemFailures." } };
}

function recordIteratorAge({ meter, clock }: Core, { region, functionArn }: Mapping, { record }: StreamItem): void {
  const [FunctionName = "", qualifier] = functionArn.split(":").slice(6);
  const Resource = qualifier === undefined ? FunctionName : `${FunctionName}:${qualifier}`;
  meter
    .scope(region, "AWS/Lambda", { FunctionName }, { FunctionName, Resource })
    .add("IteratorAge", Math.max(0, clock.nowMs() - record.position.atMs));
}

export function eventOf({ sourceArn }: Mapping, { items, shardId, window }: SinkBatch): string {
  const records = `"Records":[${items.map(({ json }) => json).join()}]`;
  if (!window) return `{${records}}`;
  const rest = JSON.stringify({ ...windowOf(window), shardId, eventSourceARN: sourceArn });
  return `{${records},"state":${window.state},${rest.slice(1)}`;
}

export function windowOf({ startMs, endMs, isFinal, isCutShort }: WindowView): object {
  return {
    window: { start: toWholeSeconds(startMs), end: toWholeSeconds(endMs) },
    isFinalInvokeForWindow: isFinal,
    isWindowTerminatedEarly: isCutShort,
  };
}
