// Reads the folder that `cdk synth` writes. Assets are taken from it directly, so there is nothing to bootstrap.
import { dirname, join, resolve } from "node:path";
import { ACCOUNT_ID } from "../core/aws/arn.ts";
import { TemplateError } from "../deploy/template/location.ts";
import { dependencyOrder } from "../deploy/template/order.ts";
import type { Resource, Stack } from "../deploy/template/stack.ts";
import { dig, listOf, recordOf, textOf } from "../deploy/values.ts";
import type { Inputs } from "./inputs.ts";
import { loadTemplate, type TemplateSource } from "./template-file.ts";

const MAX_STAGE_DEPTH = 20;
/** The properties that name a file in S3, each with the member that holds its key. */
const ASSET_PROPERTIES = { Code: "S3Key", Content: "S3Key", DefinitionS3Location: "Key", BodyS3Location: "Key" };

type Shared = Pick<TemplateSource, "region" | "parameters" | "ssm" | "inputs">;

export function loadAssembly(folder: string, shared: Shared, depth = 0): Stack[] {
  const file = join(folder, "manifest.json");
  const at = { file, line: 1 };
  if (depth > MAX_STAGE_DEPTH) throw new TemplateError(at, "This assembly contains itself.");
  const manifest = shared.inputs.readJson(file);
  const missing = listOf(manifest.missing).map((lookup) => textOf(dig(lookup, "key")));
  if (missing.length > 0) {
    throw new TemplateError(at, `The app looks up values that cdk.context.json lacks: ${missing.join(", ")}.`);
  }
  const artifacts = Object.entries(recordOf(manifest.artifacts)).map(([id, artifact]) => {
    const dependsOn = listOf(dig(artifact, "dependencies")).map(textOf);
    return [id, { id, artifact: recordOf(artifact), dependsOn, location: at }] as const;
  });

  const assets = new Map<string, string>();
  return dependencyOrder(new Map(artifacts)).flatMap(({ id, artifact }) => {
    const path = (name: string): string => resolve(folder, textOf(dig(artifact, "properties", name)));
    if (artifact.type === "cdk:cloud-assembly") return loadAssembly(path("directoryName"), shared, depth + 1);
    if (artifact.type === "cdk:asset-manifest") readAssets(path("file"), shared.inputs, assets);
    if (artifact.type !== "aws:cloudformation:stack") return [];
    const { account, region } = environmentOf(artifact);
    return loadTemplate({
      ...shared,
      file: path("templateFile"),
      stackName: textOf(dig(artifact, "properties", "stackName") ?? id),
      region: region ?? shared.region,
      prebuilt: true,
      // A stack that is bound to an account has its number written into every ARN, and into its policies' conditions.
      edit: (text) => (account ? text.replace(new RegExp(`(?<=[:/"])${account}(?=[:/"])`, "g"), ACCOUNT_ID) : text),
      adapt: (resource) => withLocalAssets(resource, assets),
    });
  });
}

/** The region of the first stack that is bound to one. */
export function boundRegion(manifestFile: string, inputs: Inputs): string | undefined {
  const artifacts = Object.values(recordOf(inputs.readJson(manifestFile).artifacts));
  return artifacts.map((artifact) => environmentOf(artifact).region).find(Boolean);
}

function environmentOf(artifact: unknown): { account: string | undefined; region: string | undefined } {
  const environment = textOf(dig(artifact, "environment"));
  const [, account, region] = /^aws:\/\/(?:(\d{12})|[^/]*)\/(?:unknown-region|(.+))$/.exec(environment) ?? [];
  return { account, region };
}

/** Notes each file asset's path under the key that it would have in S3. */
function readAssets(file: string, inputs: Inputs, assets: Map<string, string>): void {
  for (const asset of Object.values(recordOf(inputs.readJson(file).files))) {
    for (const destination of Object.values(recordOf(dig(asset, "destinations")))) {
      assets.set(textOf(dig(destination, "objectKey")), resolve(dirname(file), textOf(dig(asset, "source", "path"))));
    }
  }
}

function withLocalAssets(resource: Resource, assets: ReadonlyMap<string, string>): Resource {
  const properties = { ...resource.properties };
  for (const [name, keyMember] of Object.entries(ASSET_PROPERTIES)) {
    const path = assets.get(textOf(dig(properties, name, keyMember)));
    if (path) properties[name] = path;
  }
  const nestedTemplate = assets.get(textOf(properties.TemplateURL).replace(/.*\//s, ""));
  if (nestedTemplate) properties.TemplateURL = nestedTemplate;
  return { ...resource, properties };
}
