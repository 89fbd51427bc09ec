import type * as Sdk from "@aws-sdk/client-lambda";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import { checkConstraints, constraintError } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Reader } from "../../../core/database/types.ts";
import { receivePackage } from "../code/upload.ts";
import { layerArn, layerKey, layerName, parseLayerVersionArn } from "../configuration/layer-names.ts";
import { markerKey, pageSize } from "../configuration/listing.ts";
import { ALL_RUNTIMES, CURRENT_RUNTIMES, isRuntime } from "../configuration/runtime-names.ts";
import { ARCHITECTURES, architectureViolations, memberViolation } from "../configuration/settings.ts";
import { lambdaTime } from "../configuration/views.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { notFound } from "../errors.ts";
import type { LayerVersion } from "../model.ts";
import { REGION_PATTERN, whole } from "../names.ts";
import * as store from "../store/layers.ts";

const VERSION_ARN = whole(
  String.raw`(arn:(aws[a-zA-Z-]*)?:lambda:${REGION_PATTERN}:\d{12}:layer:[a-zA-Z0-9-_]+:[0-9]+)|(arn:[a-zA-Z0-9-]+:lambda:::awslayer:[a-zA-Z0-9-_]+)`,
);
const NEWEST = Number.MAX_SAFE_INTEGER;

export const publishLayerVersion: Serves<"PublishLayerVersion"> = async (context, input, call) => {
  const { core, packages } = context;
  const name = layerName(input, call);
  const { CompatibleRuntimes: runtimes, CompatibleArchitectures: architectures } = input;
  checkConstraints([
    ["description", input.Description, { max: 256 }],
    ["licenseInfo", input.LicenseInfo, { max: 512 }],
    ["compatibleRuntimes", runtimes, { max: 15 }],
    ["compatibleArchitectures", architectures, { max: 2 }],
  ]);
  const violations = architectureViolations("compatibleArchitectures", architectures);
  if (runtimes && !runtimes.every(isRuntime)) {
    const rule = `Member must satisfy enum value set: [${CURRENT_RUNTIMES.join(", ")}]`;
    violations.unshift(memberViolation("compatibleRuntimes", `[${runtimes.join(", ")}]`, rule));
  }
  if (violations.length > 0) throw constraintError(violations);
  const upload = await receivePackage(context, "content.", input.Content, call);

  return core.db.transact(async (tx) => {
    const layer: LayerVersion = {
      name,
      version: await store.nextLayerVersion(tx, call.region, name),
      code: upload.info,
      description: input.Description ?? "",
      license: input.LicenseInfo,
      runtimes,
      architectures,
      createdMs: core.clock.nowMs(),
      policy: undefined,
    };
    await packages.add(tx, upload);
    await packages.use(tx, call.region, layerArn(call.region, name), String(layer.version), [upload.info]);
    await store.saveLayerVersion(tx, call.region, layer);
    return describe(context, tx, layer, call);
  }, call.tx);
};

export const getLayerVersion: Serves<"GetLayerVersion"> = async (context, input, call) => {
  const reader = call.tx ?? context.core.db;
  const layer = await store.findLayerVersion(reader, layerKey(input, call));
  if (!layer) throw notFound();
  return describe(context, reader, layer, call);
};

export const getLayerVersionByArn: Serves<"GetLayerVersionByArn"> = (context, { Arn }, call) => {
  const ref = parseLayerVersionArn(Arn);
  if (!ref) checkConstraints([["arn", Arn, { max: 140, pattern: VERSION_ARN }]]);
  if (ref?.region !== call.region || ref.account !== ACCOUNT_ID) throw notFound();
  return getLayerVersion(context, { LayerName: ref.name, VersionNumber: ref.version }, call);
};

export const deleteLayerVersion: Serves<"DeleteLayerVersion"> = async ({ core, packages }, input, call) => {
  const key = layerKey(input, call);
  await core.db.transact(async (tx) => {
    if (!(await store.lockLayerVersion(tx, key))) return;
    await store.removeLayerVersion(tx, key);
    await packages.release(tx, layerArn(key.region, key.name), String(key.version));
  }, call.tx);
};

export const listLayerVersions: Serves<"ListLayerVersions"> = async ({ core }, input, call) => {
  const [matches, size] = [filterOf(input), pageSize(input, 50)];
  const [before] = markerKey<[number]>(input, [NEWEST]);
  const found: LayerVersion[] = [];
  for await (const layer of store.layerVersions(call.tx ?? core.db, call.region, layerName(input, call), before)) {
    if (matches(layer) && found.push(layer) > size) break;
  }
  const { items, nextToken } = toPage(found, size, ({ version }) => [version]);
  return { LayerVersions: items.map((layer) => summary(layer, call)), NextMarker: nextToken };
};

export const listLayers: Serves<"ListLayers"> = async ({ core }, input, call) => {
  const [matches, size] = [filterOf(input), pageSize(input, 50)];
  const [after] = markerKey<[string]>(input, [""]);
  const reader = call.tx ?? core.db;
  const found: LayerVersion[] = [];
  for await (const name of store.layerNames(reader, call.region, after)) {
    for await (const layer of store.layerVersions(reader, call.region, name, NEWEST)) {
      if (!matches(layer)) continue;
      found.push(layer);
      break;
    }
    if (found.length > size) break;
  }
  const { items, nextToken } = toPage(found, size, ({ name }) => [name]);
  return {
    Layers: items.map((layer) => ({
      LayerName: layer.name,
      LayerArn: layerArn(call.region, layer.name),
      LatestMatchingVersion: summary(layer, call),
    })),
    NextMarker: nextToken,
  };
};

function filterOf(input: Sdk.ListLayersRequest): (layer: LayerVersion) => boolean {
  const { CompatibleRuntime: runtime, CompatibleArchitecture: architecture } = input;
  checkConstraints([
    ["compatibleRuntime", runtime && !isRuntime(runtime) ? runtime : undefined, { oneOf: ALL_RUNTIMES }],
    ["compatibleArchitecture", architecture, { oneOf: ARCHITECTURES }],
  ]);
  return ({ runtimes = [], architectures = [] }) =>
    (!runtime || runtimes.includes(runtime)) && (!architecture || architectures.includes(architecture));
}

function summary(layer: LayerVersion, call: Call): Sdk.LayerVersionsListItem {
  return {
    LayerVersionArn: layerArn(call.region, layer.name, layer.version),
    Version: layer.version,
    Description: layer.description,
    CreatedDate: lambdaTime(layer.createdMs),
    CompatibleRuntimes: layer.runtimes,
    CompatibleArchitectures: layer.architectures,
    LicenseInfo: layer.license,
  };
}

async function describe(
  { packages }: LambdaContext,
  reader: Reader,
  layer: LayerVersion,
  call: Call,
): Promise<Sdk.GetLayerVersionResponse> {
  const { digest, zippedBytes } = layer.code;
  return {
    ...summary(layer, call),
    LayerArn: layerArn(call.region, layer.name),
    Content: { Location: await packages.link(reader, call.origin, digest), CodeSha256: digest, CodeSize: zippedBytes },
  };
}
