import type * as Ssm from "@aws-sdk/client-ssm";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { decodeToken, encodeToken, type Page, toPage } from "../../../core/aws/paging.ts";
import type { Reader } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { checkFilters, type Filter, passesFilters } from "../filters.ts";
import { checkedFolder, checkedName, invalid, parameterArn, splitName } from "../names.ts";
import {
  findVersion,
  labelsOn,
  listParameters,
  type Parameter,
  requireParameter,
  versionsFrom,
} from "../parameters.ts";
import { readValue } from "../secure-strings.ts";
import { metadataView, valueView } from "../views.ts";

/** As on AWS, a call looks at a bounded number of parameters, so a page may be short or empty and still have a token. */
const MAX_SCANNED = 500;

export const getParametersByPath: Serves<"GetParametersByPath"> = async (core, input, call) => {
  const { Path, Recursive, ParameterFilters = [], WithDecryption, MaxResults = 10, NextToken } = input;
  checkConstraints([["maxResults", MaxResults, { max: 10 }]]);
  checkFilters(ParameterFilters, ["Type", "KeyId", "Label"]);
  const reader = call.tx ?? core.db;
  const filters = [{ Key: "Path", Option: Recursive ? "Recursive" : "OneLevel", Values: [Path] }, ...ParameterFilters];
  const { items, nextToken } = await scan(reader, call.region, checkedFolder(Path), filters, MaxResults, NextToken);
  const labels = ParameterFilters.find(({ Key }) => Key === "Label")?.Values ?? [];
  const Parameters: Ssm.Parameter[] = [];
  for (const parameter of items) {
    const labelled = labels.map((label) => parameter.labels.get(label)).find(Boolean);
    const version = (await findVersion(reader, parameter, labelled)) ?? parameter.latest;
    Parameters.push(await valueView(core, parameter, version, WithDecryption, call));
  }
  return { Parameters, NextToken: nextToken };
};

export const describeParameters: Serves<"DescribeParameters"> = async ({ db }, input, { region, tx }) => {
  const { Filters = [], ParameterFilters = [], MaxResults = 10, NextToken, Shared } = input;
  if (Filters.length > 0 && ParameterFilters.length > 0) {
    throw invalid("You can use either Filters or ParameterFilters in a single request.");
  }
  const older = Filters.map((filter) => ({ ...filter, Option: filter.Key === "Name" ? "BeginsWith" : "Equals" }));
  const filters = [...older, ...ParameterFilters];
  checkFilters(filters, ["Name", "Type", "KeyId", "Path", "Tier", "DataType", "tag:"]);
  if (Shared) return { Parameters: [] };
  const { items, nextToken } = await scan(tx ?? db, region, "/", filters, MaxResults, NextToken);
  return {
    Parameters: items.map((one) => ({ ...metadataView(one.latest), ARN: parameterArn(one) })),
    NextToken: nextToken,
  };
};

export const getParameterHistory: Serves<"GetParameterHistory"> = async (core, input, call) => {
  const { Name, WithDecryption, MaxResults = 50, NextToken } = input;
  const reader = call.tx ?? core.db;
  const parameter = await requireParameter(reader, checkedName(splitName(Name).name, call.region));
  const [after] = decodeToken<[number]>(NextToken, [0], invalidToken);
  const versions = await versionsFrom(reader, parameter, after + 1, MaxResults + 1);
  const { items, nextToken } = toPage(versions, MaxResults, ({ Version }) => [Version]);
  const Parameters: Ssm.ParameterHistory[] = [];
  for (const version of items) {
    const Value = await readValue(core, parameter, version, WithDecryption, call);
    Parameters.push({ ...metadataView(version), Value, Labels: labelsOn(parameter, version.Version) });
  }
  return { Parameters, NextToken: nextToken };
};

async function scan(
  reader: Reader,
  region: string,
  prefix: string,
  filters: Filter[],
  size: number,
  token: string | undefined,
): Promise<Page<Parameter>> {
  const [after] = decodeToken<[string]>(token, [""], invalidToken);
  const scanned = await listParameters(reader, region, prefix, after, MAX_SCANNED);
  const items: Parameter[] = [];
  for (const parameter of scanned) {
    if (await passesFilters(reader, parameter, filters)) items.push(parameter);
    if (items.length > size) return toPage(items, size, ({ path }) => [path]);
  }
  const last = scanned[MAX_SCANNED - 1];
  return { items, nextToken: last && encodeToken([last.path]) };
}

function invalidToken(): AwsError {
  return new AwsError("InvalidNextToken", "The specified token isn't valid.");
}
