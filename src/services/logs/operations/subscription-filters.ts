import { decodeToken, pageAfter } from "../../../core/aws/paging.ts";
import { asMillrace } from "../../../core/calls/call.ts";
import { dispatch } from "../../../core/calls/dispatcher.ts";
import type { Tx } from "../../../core/database/types.ts";
import { joinsTransaction } from "../../../core/delivery/deliver.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { caughtUp, changeGroup, type LogsContext, type Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken } from "../errors.ts";
import { checkFilter, checkRegexQuota, withFilter, withoutFilter } from "../filters.ts";
import { compilePattern } from "../patterns/pattern.ts";
import { type Group, requireGroup, saveSettings } from "../store/groups.ts";
import { destinationTypeOf, sendControlMessage } from "../subscriptions.ts";

const MAX_FILTERS = 2;

export const putSubscriptionFilter: Serves<"PutSubscriptionFilter"> = async (context, input, call) => {
  const { destinationArn, distribution = "ByLogStream" } = input;
  checkFilter(input, input.emitSystemFields);
  checkParameters(["distribution", distribution, { oneOf: ["Random", "ByLogStream"] }]);
  compilePattern(input.filterPattern);
  const type = destinationTypeOf(destinationArn);
  if (!type)
    throw invalidParameter(
      "destinationArn must be the ARN of a Lambda function, a Kinesis stream or a Firehose stream.",
    );
  if (type !== "Lambda" && !input.roleArn) {
    throw invalidParameter(`destinationArn for vendor ${type.toLowerCase()} cannot be used without roleArn`);
  }
  const filter = { applyOnTransformedLogs: false, ...input, distribution, creationTime: context.clock.nowMs() };
  const tryStream = async (group: Group, tx?: Tx): Promise<void> => {
    const refusal = await sendControlMessage(context, group, filter, tx);
    if (!refusal) return;
    throw invalidParameter(
      `Could not deliver test message to specified ${type} stream. Check if the given ${type === "Kinesis" ? "kinesis" : type} stream is in ACTIVE state. (${refusal.message})`,
    );
  };
  // A stream on another server cannot be reached from within a transaction.
  const isLocal = joinsTransaction(context, destinationArn);
  if (!isLocal) await tryStream(await requireGroup(await caughtUp(context, call), call.region, input.logGroupName));
  await changeGroup(context, call, input.logGroupName, async (tx, group) => {
    const subscriptions = withFilter(group.subscriptions, filter, MAX_FILTERS);
    checkRegexQuota(filter, [...subscriptions, ...group.metricFilters]);
    await saveSettings(tx, group, { subscriptions });
    if (type === "Lambda") await tryFunction(context, tx, destinationArn, group);
    else if (isLocal) await tryStream(group, tx);
  });
};

async function tryFunction(context: LogsContext, tx: Tx, FunctionName: string, { region, name }: Group): Promise<void> {
  const found = await orRefusal(
    dispatch(context, "lambda", "GetFunctionConfiguration", { FunctionName }, asMillrace(region, tx)),
  );
  if (found instanceof AwsError) {
    throw invalidParameter(
      `Could not execute the lambda function. Make sure you have given CloudWatch Logs permission to execute your function. (${found.message})`,
    );
  }
  // Each delivery would log the events for the next.
  if (found.LoggingConfig?.LogGroup === name)
    throw invalidParameter("The log group provided is reserved for the function provided.");
}

export const deleteSubscriptionFilter: Serves<"DeleteSubscriptionFilter"> = async (context, input, call) => {
  checkFilter(input);
  await changeGroup(context, call, input.logGroupName, (tx, group) =>
    saveSettings(tx, group, {
      subscriptions: withoutFilter(group.subscriptions, input.filterName, "subscription filter"),
    }),
  );
};

export const describeSubscriptionFilters: Serves<"DescribeSubscriptionFilters"> = async (context, input, call) => {
  const { filterNamePrefix = "", limit = 50 } = input;
  checkParameters(["limit", limit, { min: 1, max: 50 }]);
  const [after] = decodeToken<[string]>(input.nextToken, [""], invalidToken);
  const { subscriptions } = await requireGroup(await caughtUp(context, call), call.region, input.logGroupName);
  const wanted = subscriptions.filter(({ filterName }) => filterName.startsWith(filterNamePrefix));
  const { items, nextToken } = pageAfter(wanted, after, limit, ({ filterName }) => filterName);
  return { subscriptionFilters: items, nextToken };
};
