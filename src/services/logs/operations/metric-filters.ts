import type { MetricTransformation, TestMetricFilterResponse } from "@aws-sdk/client-cloudwatch-logs";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import type { Input } from "../../../core/calls/call.ts";
import { RESERVED_NAMESPACE } from "../../../core/meter/points.ts";
import { ALL_UNITS } from "../../../core/meter/units.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { caughtUp, changeGroup, type Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken } from "../errors.ts";
import { checkFilter, checkRegexQuota, withFilter, withoutFilter } from "../filters.ts";
import { compilePattern, type Pattern } from "../patterns/pattern.ts";
import { toNumber } from "../patterns/values.ts";
import { requireGroup, type StoredMetricFilter, saveSettings, scanGroups } from "../store/groups.ts";

const MAX_FILTERS = 100;

export const putMetricFilter: Serves<"PutMetricFilter"> = async (context, input, call) => {
  checkFilter(input, input.emitSystemFieldDimensions);
  const pattern = compilePattern(input.filterPattern);
  checkParameters(["metricTransformations", input.metricTransformations.map(asAwsQuotes), { min: 1, max: 1 }]);
  for (const transformation of input.metricTransformations) checkTransformation(transformation, pattern);
  const filter = { applyOnTransformedLogs: false, ...input, creationTime: context.clock.nowMs() };
  await changeGroup(context, call, input.logGroupName, (tx, group) => {
    const metricFilters = withFilter(group.metricFilters, filter, MAX_FILTERS);
    checkRegexQuota(filter, [...metricFilters, ...group.subscriptions]);
    return saveSettings(tx, group, { metricFilters });
  });
};

function asAwsQuotes(transformation: MetricTransformation): string {
  const members = ["metricName", "metricNamespace", "metricValue", "defaultValue", "unit", "dimensions"] as const;
  const quote = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null));
  return `MetricTransformation(${members.map((name) => `${name}=${quote(transformation[name])}`).join(", ")})`;
}

function checkTransformation(transformation: Input<MetricTransformation>, { kind }: Pattern): void {
  const { metricName, metricNamespace, metricValue, defaultValue, dimensions = {} } = transformation;
  const path = "metricTransformations.1.member";
  checkParameters(
    [`${path}.metricName`, metricName, { min: 1, max: 255, pattern: /^(?:[^:*$]*)$/ }],
    // AWS's model gives this the name's pattern too, but AWS takes a colon here.
    [`${path}.metricNamespace`, metricNamespace, { min: 1, max: 255 }],
    [`${path}.unit`, transformation.unit, { oneOf: ALL_UNITS }],
    [`${path}.metricValue`, metricValue, { max: 100 }],
    [`${path}.dimensions`, dimensions, { max: 3 }],
  );
  if (RESERVED_NAMESPACE.test(metricNamespace)) throw invalidParameter(`The namespace ${metricNamespace} is reserved.`);
  const isField = (text: string): boolean => kind !== "terms" && text.startsWith("$");
  if (toNumber(metricValue) === undefined && !isField(metricValue)) {
    throw invalidParameter(
      "Invalid metric transformation: the metric value must be a number or a field of the pattern",
    );
  }
  for (const [name, selector] of Object.entries(dimensions)) {
    checkParameters([`${path}.dimensions.key`, name, { min: 1, max: 255 }]);
    if (kind === "terms") throw invalidParameter("The specified filter pattern does not support dimensions");
    if (!isField(selector)) throw invalidParameter("Invalid metric transformation: dimension values must be selectors");
    if (defaultValue !== undefined) {
      throw invalidParameter(
        "Invalid metric transformation: dimensions and default value are mutually exclusive properties",
      );
    }
  }
}

export const deleteMetricFilter: Serves<"DeleteMetricFilter"> = async (context, input, call) => {
  checkFilter(input);
  await changeGroup(context, call, input.logGroupName, (tx, group) =>
    saveSettings(tx, group, { metricFilters: withoutFilter(group.metricFilters, input.filterName, "metric filter") }),
  );
};

export const describeMetricFilters: Serves<"DescribeMetricFilters"> = async (context, input, call) => {
  const { logGroupName, filterNamePrefix = "", metricName, metricNamespace, limit = 50 } = input;
  checkParameters(["limit", limit, { min: 1, max: 50 }]);
  if ((metricName === undefined) !== (metricNamespace === undefined)) {
    throw invalidParameter("Describe Metric Filters request must contain both MetricName and MetricNamespace");
  }
  const [afterGroup, afterFilter] = decodeToken<[string, string]>(input.nextToken, ["", ""], invalidToken);
  const wanted = ({ filterName, metricTransformations = [] }: StoredMetricFilter): boolean =>
    filterName.startsWith(filterNamePrefix) &&
    (metricName === undefined ||
      metricTransformations.some((one) => one.metricName === metricName && one.metricNamespace === metricNamespace));
  const reader = await caughtUp(context, call);
  // The scan starts after a name, and the token's own group may have more filters.
  const groups =
    logGroupName === undefined
      ? scanGroups(reader, call.region, afterGroup.slice(0, -1))
      : [await requireGroup(reader, call.region, logGroupName)];
  const filters: StoredMetricFilter[] = [];
  for await (const { name, metricFilters } of groups) {
    const unseen = metricFilters.filter(
      ({ filterName }) => name > afterGroup || (name === afterGroup && filterName > afterFilter),
    );
    if (filters.push(...unseen.filter(wanted)) > limit) break;
  }
  const { items, nextToken } = toPage(filters, limit, (filter) => [filter.logGroupName ?? "", filter.filterName]);
  return { metricFilters: items, nextToken };
};

export const testMetricFilter: Serves<"TestMetricFilter"> = async (_, input, call) => {
  checkParameters(["logEventMessages", input.logEventMessages, { min: 1, max: 50 }]);
  const pattern = compilePattern(input.filterPattern);
  const pacer = new Pacer(call.tx !== undefined);
  const matches: TestMetricFilterResponse["matches"] = [];
  for (const [index, eventMessage] of input.logEventMessages.entries()) {
    const match = await pacer.run(pattern.match(eventMessage));
    if (!match) continue;
    const values = [...match.selectors()].map((selector) => [selector, match.field(selector) ?? ""]);
    matches.push({ eventNumber: index + 1, eventMessage, extractedValues: Object.fromEntries(values) });
  }
  return { matches };
};
