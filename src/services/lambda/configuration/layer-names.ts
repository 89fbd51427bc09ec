// How requests name a layer and its versions.
import { formatArn, lastPartOf } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import { invalidParameter, notFound } from "../errors.ts";
import { whole } from "../names.ts";
import type { LayerKey } from "../store/layers.ts";

const LAYER_NAME = whole(
  String.raw`(arn:[a-zA-Z0-9-]+:lambda:[a-zA-Z0-9-]+:\d{12}:layer:[a-zA-Z0-9-_]+)|[a-zA-Z0-9-_]+`,
);

export function layerArn(region: string, name: string, version?: number): string {
  return formatArn("lambda", region, version === undefined ? `layer:${name}` : `layer:${name}:${version}`);
}

export function parseLayerVersionArn(arn: string): (LayerKey & { account: string }) | undefined {
  const [, region, account, name, version] =
    /^arn:[\w-]+:lambda:([\w-]+):(\d{12}):layer:([\w-]{1,140}):(\d{1,15})$/.exec(arn) ?? [];
  return region && account && name ? { region, account, name, version: Number(version) } : undefined;
}

/** From a name, or from the ARN of a layer in the caller's region. */
export function layerName({ LayerName }: { LayerName: string }, call: Call): string {
  checkConstraints([["layerName", LayerName, { min: 1, max: 140, pattern: LAYER_NAME }]]);
  const name = lastPartOf(LayerName);
  if (name !== LayerName && layerArn(call.region, name) !== LayerName) throw notFound();
  return name;
}

export function layerKey(input: { LayerName: string; VersionNumber: number }, call: Call): LayerKey {
  const name = layerName(input, call);
  if (input.VersionNumber < 1) throw invalidParameter("Layer Version Cannot be less than 1");
  return { region: call.region, name, version: input.VersionNumber };
}
