import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { listTags } from "../../../core/aws/tags.ts";
import { markerKey, pageSize } from "../configuration/listing.ts";
import { refOf, requireVersion } from "../configuration/lookup.ts";
import { configuration, listedConfiguration } from "../configuration/views.ts";
import type { Serves } from "../context.ts";
import type { FunctionVersion, LambdaFunction } from "../model.ts";
import { functionArn, REGION_PATTERN, whole } from "../names.ts";

export const getFunction: Serves<"GetFunction"> = async ({ core, functions, packages }, input, call) => {
  const ref = refOf(input, call);
  const { fn, version } = await requireVersion(functions, ref, call.tx);
  const reader = call.tx ?? core.db;
  const tags = await listTags(reader, functionArn(fn));
  return {
    Configuration: configuration(fn, version, ref.qualifier),
    Code: { RepositoryType: "S3", Location: await packages.link(reader, call.origin, version.code.digest) },
    Tags: tags.length > 0 ? Object.fromEntries(tags) : undefined,
    Concurrency: fn.reserved === undefined ? undefined : { ReservedConcurrentExecutions: fn.reserved },
  };
};

export const getFunctionConfiguration: Serves<"GetFunctionConfiguration"> = async ({ functions }, input, call) => {
  const ref = refOf(input, call);
  const { fn, version } = await requireVersion(functions, ref, call.tx);
  return configuration(fn, version, ref.qualifier);
};

export const listFunctions: Serves<"ListFunctions"> = async ({ core, functions }, input, call) => {
  checkConstraints([
    ["functionVersion", input.FunctionVersion, { oneOf: ["ALL"] }],
    ["masterRegion", input.MasterRegion, { pattern: whole(`ALL|${REGION_PATTERN}`) }],
  ]);
  const reader = call.tx ?? core.db;
  const size = pageSize(input);
  const [afterName, afterNumber] = markerKey<[string, number]>(input, ["", 0]);
  const found: [LambdaFunction, FunctionVersion][] = [];
  const addVersions = async (fn: LambdaFunction | undefined, after: number): Promise<void> => {
    if (!fn || !input.FunctionVersion || found.length > size) return;
    for (const version of await functions.listVersions(reader, fn, after, size + 1)) found.push([fn, version]);
  };
  await addVersions(await functions.find({ region: call.region, name: afterName }, call.tx), afterNumber);
  for (const fn of await functions.list(reader, call.region, afterName, size + 1)) {
    found.push([fn, fn.latest]);
    await addVersions(fn, 0);
  }
  const { items, nextToken } = toPage(found, size, ([fn, { version }]) => [fn.name, Number(version) || 0]);
  return {
    Functions: items.map(([fn, version]) => listedConfiguration(fn, version, input.FunctionVersion && version.version)),
    NextMarker: nextToken,
  };
};
