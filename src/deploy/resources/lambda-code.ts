// The code of functions and layers. Properties name it by digest, so that a change of files is a change of properties.

import { ACCOUNT_ID } from "../../core/aws/arn.ts";
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/values/json.ts";
import { archiveFromZip, archiveOf } from "../archive.ts";
import { type Cloud, unlessMissing } from "../cloud.ts";
import { isPending } from "../template/intrinsics.ts";
import { fault } from "../template/location.ts";
import { dig, listOf, type Properties, recordOf, textOf } from "../values.ts";
import { responseModulesFor } from "./custom-response.ts";
import { adviceFor } from "./public-layers.ts";
import { type Context, type PrepareContext, Skip } from "./type.ts";

/** Gives the digest of the zip that a `Code` or `Content` names in a bucket. */
export async function codeInBucket(location: unknown, { cloud, archives, resource }: PrepareContext): Promise<unknown> {
  if (isPending(location)) return location;
  if (typeof location === "string" && !location.startsWith("s3://"))
    throw fault(`Its code is the local path ${location}. Package the template first, or use millrace up.`);
  const object = await cloud.call("s3", "GetObject", objectOf(location)).catch((error) => {
    // Whoever deploys a folder may well name code that only AWS has. A deploy tool has uploaded its own.
    if (resource.folder === "") throw fault(`Its code cannot be read from S3: ${messageOf(error)}`);
    throw new Skip("Its code is in S3, and not on this server. Upload it, or name a local folder or zip file.");
  });
  const archive = archiveFromZip((await object.Body?.transformToByteArray()) ?? new Uint8Array());
  archives.add(archive);
  return archive.digest;
}

/** From a URL, or from the members as CloudFormation or SAM names them. */
export function objectOf(location: unknown): Properties {
  if (typeof location === "string") {
    const [, Bucket, Key, VersionId] = /^s3:\/\/([^/]+)\/(.+?)(?:\?versionId=(.+))?$/.exec(location) ?? [];
    return { Bucket, Key, VersionId };
  }
  const { S3Bucket, S3Key, S3ObjectVersion, Bucket = S3Bucket, Key = S3Key, Version } = recordOf(location);
  return { Bucket, Key, VersionId: S3ObjectVersion ?? Version };
}

export function isOwnLayer(layer: unknown): boolean {
  return typeof layer !== "string" || layer.includes(`:${ACCOUNT_ID}:layer:`);
}

export function checkRuntime({ Code, PackageType, Runtime, Handler }: Properties): void {
  const runtime = textOf(Runtime);
  if (PackageType === "Image" || dig(Code, "ImageUri")) throw new Skip("Millrace does not run container images.");
  if (/^(?:java|dotnet|ruby|go1)/.test(runtime)) throw new Skip(`Millrace does not run ${runtime} functions.`);
  if (!runtime || (!Handler && !runtime.startsWith("provided")))
    throw fault("A function needs a Runtime and a Handler.");
}

export async function prepareFunction(properties: Properties, context: PrepareContext): Promise<Properties> {
  checkRuntime(properties);
  const { packed } = context.resource;
  const Code = packed?.code ?? inlineCode(properties, context) ?? (await codeInBucket(properties.Code, context));
  for (const layer of listOf(properties.Layers).filter((layer) => !isOwnLayer(layer))) {
    context.skipPart(`the layer ${layer}`, `It is not on this server. ${adviceFor(layer)}`);
  }
  const variables = recordOf(dig(properties, "Environment", "Variables"));
  const NODE_OPTIONS =
    `${textOf(variables.NODE_OPTIONS).replace("--enable-source-maps", "")} --enable-source-maps`.trim();
  return {
    ...properties,
    ...(packed?.hasSourceMaps && { Environment: { Variables: { ...variables, NODE_OPTIONS } } }),
    Layers: listOf(properties.Layers).filter(isOwnLayer),
    Code,
    Dependencies: packed?.dependencies,
  };
}

function inlineCode({ Code, Runtime }: Properties, { archives }: Context): string | undefined {
  if (!isObject(Code) || Code.ZipFile === undefined) return undefined;
  const name = textOf(Runtime).startsWith("python") ? "index.py" : "index.js";
  const source = textOf(Code.ZipFile);
  const archive = archiveOf([{ name, content: Buffer.from(source) }, ...responseModulesFor(source)]);
  archives.add(archive);
  return archive.digest;
}

export async function storedZip(digest: unknown, { archives }: Context): Promise<{ ZipFile: Uint8Array }> {
  const ZipFile = await archives.read(textOf(digest));
  if (!ZipFile) throw fault("Its earlier code is no longer at hand.");
  return { ZipFile };
}

/** The function's own layers, and then its installed packages. Functions with the same packages share that layer. */
export async function layersOf({ Layers, Dependencies }: Properties, context: Context): Promise<unknown[]> {
  if (Dependencies === undefined) return listOf(Layers);
  const { cloud } = context;
  const LayerName = packagesLayerName(Dependencies);
  const listed = await unlessMissing(cloud.call("lambda", "ListLayerVersions", { LayerName }));
  const { LayerVersionArn } =
    listed?.LayerVersions?.[0] ??
    (await cloud.call("lambda", "PublishLayerVersion", { LayerName, Content: await storedZip(Dependencies, context) }));
  return [...listOf(Layers), LayerVersionArn];
}

/** A published version that has the layer keeps its content. */
export async function deletePackagesLayer(digest: unknown, cloud: Cloud): Promise<void> {
  const LayerName = packagesLayerName(digest);
  const listed = await unlessMissing(cloud.call("lambda", "ListLayerVersions", { LayerName }));
  for (const { Version: VersionNumber } of listed?.LayerVersions ?? []) {
    await cloud.call("lambda", "DeleteLayerVersion", { LayerName, VersionNumber });
  }
}

function packagesLayerName(digest: unknown): string {
  return `millrace-packages-${textOf(digest).slice(0, 24)}`;
}
