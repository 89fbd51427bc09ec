// The steps that creating, updating and publishing a function share.

import { randomUUID } from "node:crypto";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import { constraintError } from "../../../core/aws/constraints.ts";
import type { Tx } from "../../../core/database/types.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { MAX_UNZIPPED_BYTES } from "../code/archive.ts";
import type { LambdaContext } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { type FunctionVersion, LATEST, type LambdaFunction } from "../model.ts";
import { functionArn } from "../names.ts";
import { lockLayerVersion } from "../store/layers.ts";
import { parseLayerVersionArn } from "./layer-names.ts";
import { memberViolation } from "./settings.ts";
import { contentDigest } from "./views.ts";

const MAX_LAYERS = 5;

type Content = Pick<FunctionVersion, "settings" | "code" | "layers">;
type Layers = Content["layers"];

/** `current` are the function's layers now: it may keep one that has since been deleted. */
export async function resolveLayers(tx: Tx, region: string, arns: string[], current: Layers): Promise<Layers> {
  if (arns.length > MAX_LAYERS) throw invalidParameter(`Cannot reference more than ${MAX_LAYERS} layers.`);
  const arnsByName = new Map<string, string>();
  const layers: Layers = [];
  for (const arn of arns) {
    const ref = parseLayerVersionArn(arn);
    if (!ref) {
      const rule = "Member must satisfy constraint: [Member must be the ARN of a layer version]";
      throw constraintError([memberViolation("layers", `[${arns.join(", ")}]`, rule)]);
    }
    if (ref.region !== region) {
      throw invalidParameter(
        `Layers are not in the same region as the function. Layers are expected to be in region ${region}.`,
      );
    }
    if (ref.account !== ACCOUNT_ID) {
      throw invalidParameter(
        `Layer version ${arn} belongs to another account. Publish its zip to Millrace and use that ARN.`,
      );
    }
    const twin = arnsByName.get(ref.name);
    if (twin) {
      throw invalidParameter(
        `Two different versions of the same layer are not allowed to be referenced in the same function. ${twin} and ${arn} are versions of the same layer.`,
      );
    }
    arnsByName.set(ref.name, arn);
    const layer = current.find((one) => one.arn === arn) ?? (await lockLayerVersion(tx, ref));
    if (!layer) throw invalidParameter(`Layer version ${arn} does not exist.`);
    layers.push({ arn, code: layer.code });
  }
  return layers;
}

export function newLatest({ settings, code, layers }: Content, nowMs: number): FunctionVersion {
  const bytes = code.unzippedBytes + sumOf(layers, (layer) => layer.code.unzippedBytes);
  if (bytes > MAX_UNZIPPED_BYTES) {
    throw invalidParameter(
      `Function code combined with layers exceeds the maximum allowed size of ${MAX_UNZIPPED_BYTES} bytes. The actual size is ${bytes} bytes.`,
    );
  }
  return {
    version: LATEST,
    settings,
    code,
    layers,
    modifiedMs: nowMs,
    revisionId: randomUUID(),
    deploymentId: randomUUID(),
  };
}

/** Keeps the version's zips from being collected, and gets this node ready for its first cold start. */
export async function recordVersion(
  { packages, invoker }: LambdaContext,
  tx: Tx,
  fn: LambdaFunction,
  version: FunctionVersion,
): Promise<void> {
  const used = [version.code, ...version.layers.map(({ code }) => code)];
  await packages.use(tx, fn.region, functionArn(fn), version.version, used);
  if (version === fn.latest) tx.afterCommit(() => invoker.unpackAhead(fn));
}

/** Returns the last version again if nothing has changed since. The caller saves `fn`. */
export async function publish(
  context: LambdaContext,
  tx: Tx,
  fn: LambdaFunction,
  description?: string,
): Promise<FunctionVersion> {
  const digest = contentDigest(fn.latest);
  const unchanged =
    digest === fn.lastPublishedDigest && (await context.functions.findVersion(fn, String(fn.lastVersionNumber), tx));
  if (unchanged) return unchanged;

  const { settings } = fn.latest;
  const version: FunctionVersion = {
    ...fn.latest,
    version: String(++fn.lastVersionNumber),
    settings: { ...settings, Description: description ?? settings.Description },
    revisionId: randomUUID(),
  };
  fn.lastPublishedDigest = digest;
  fn.latest.revisionId = randomUUID();
  await context.functions.addVersion(tx, fn, version);
  await recordVersion(context, tx, fn, version);
  return version;
}
