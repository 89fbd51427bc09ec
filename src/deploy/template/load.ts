// From a template's text to its resources and outputs, with everything applied that needs no server.
import { ACCOUNT_ID, formatArn } from "../../core/aws/arn.ts";
import { isObject } from "../../core/values/json.ts";
import { samKindOf, withGlobals } from "../sam/globals.ts";
import { transformSam } from "../sam/transform.ts";
import { dig, type Properties, recordOf } from "../values.ts";
import { conditionReader } from "./conditions.ts";
import { evaluate, getAtt, ref, type Scope } from "./intrinsics.ts";
import { fault, locate, TemplateError, withOriginOf } from "./location.ts";
import { expandLoops } from "./loops.ts";
import { type Contents, FROM_PARENT } from "./nested.ts";
import { orderResources, referencesIn } from "./order.ts";
import { transformsOf } from "./outline.ts";
import { parameterReader, type Settings } from "./parameters.ts";
import { checkRules } from "./rules.ts";
import { enabledEntries, readOutputs, readResource } from "./sections.ts";
import type { Resource, Stack } from "./stack.ts";
import { withFollowingVersions } from "./versions.ts";

const MAX_RESOURCES = 500;
const MAX_INCLUDES = 200;
const KNOWN_TRANSFORM = /^AWS::(?:Serverless-2016-10-31|LanguageExtensions|SecretsManager-.*)$/;

/** What a template is read with, wherever it came from. */
export interface TemplateContext {
  stackName: string;
  region: string;
  stackId?: string;
  notificationArns?: string[];
  parameters: Properties;
  ssm: Settings;
  /** Where its relative paths start. */
  folder: string;
  /** Gives the parsed content of another file or object that it names. */
  include(location: string): unknown;
  /** Changes each resource as it was written. */
  adapt?(resource: Resource): Resource;
}

/** For a template that came through the API. Its nested stacks stay resources, and as on AWS only SAM's versions follow. */
export function readStack(template: Properties, context: TemplateContext): Stack {
  const { resources, outputs } = readTemplate(template, context);
  const isGenerated = ({ logicalId }: Resource): boolean => dig(template.Resources, logicalId) === undefined;
  const ordered = orderResources(withFollowingVersions(resources, isGenerated));
  return { name: context.stackName, region: context.region, prebuilt: true, resources: ordered, outputs };
}

export function readTemplate(template: Properties, source: TemplateContext): Contents {
  const transforms = transformsOf(template);
  const macro = transforms.find((name) => !KNOWN_TRANSFORM.test(name));
  if (macro) throw new TemplateError(locate(template, "Transform"), `The macro ${macro} cannot run here.`);

  const scope = staticScope(template, source);
  checkRules(recordOf(template.Rules), scope);
  const extendsLanguage = transforms.includes("AWS::LanguageExtensions");
  const section = (name: string): Properties => {
    const whole = recordOf(withIncluded(template[name], scope));
    return extendsLanguage ? expandLoops(whole, scope) : whole;
  };
  const declared = section("Resources");
  if (Object.keys(declared).length > MAX_RESOURCES) {
    throw new TemplateError(locate(template, "Resources"), `A template can have at most ${MAX_RESOURCES} resources.`);
  }
  // The language extensions evaluate what they can before SAM runs.
  const preprocess = (value: unknown): unknown =>
    extendsLanguage ? evaluate(value, scope) : withIncluded(value, scope);
  const written = enabledEntries(declared, scope)
    .map(([logicalId, body]) =>
      readResource(logicalId, withGlobals(body, template.Globals, preprocess), declared, scope, source.folder),
    )
    .map((resource) => source.adapt?.(resource) ?? resource);

  const { resources, shorthands } = transformSam(written, {
    globals: recordOf(evaluate(template.Globals, scope)),
    stackName: source.stackName,
    region: source.region,
    include: (path) => scope.include?.(path),
  });
  const ids = new Set(resources.map(({ logicalId }) => logicalId));
  const link = (value: unknown, owner: Pick<Resource, "location">): unknown => {
    const linked = evaluate(value, shorthandScope(shorthands, ids));
    for (const { logicalId, location } of referencesIn(linked, owner.location)) {
      if (ids.has(logicalId) || logicalId.startsWith(FROM_PARENT)) continue;
      const cause = Object.hasOwn(declared, logicalId)
        ? "its condition is false"
        : "no resource or parameter has that name";
      throw new TemplateError(location, `Cannot refer to ${logicalId}: ${cause}.`);
    }
    return linked;
  };
  // SAM drops what has no effect here, such as the `Policies` beside a `Role`. A wrong name in them would still fail on AWS.
  for (const resource of written) link(resource.properties, resource);
  // SAM generates more on AWS than here, such as what CodeDeploy needs. Their IDs start with that of their source.
  const samIds = written
    .filter(({ type, logicalId }) => samKindOf(type) || dig(declared, logicalId, "Connectors"))
    .map(({ logicalId }) => logicalId);
  const mayExist = (name: string): boolean =>
    ids.has(name) || Object.hasOwn(declared, name) || samIds.some((id) => name.startsWith(id));
  for (const { logicalId, dependsOn, location } of written) {
    const missing = dependsOn.find((name) => !mayExist(name));
    if (missing) throw new TemplateError(location, `${logicalId} depends on ${missing}, which is not a resource.`);
  }

  return {
    resources: resources.map((one) => ({ ...one, properties: recordOf(link(one.properties, one)) })),
    outputs: readOutputs(section("Outputs"), scope).map((output) => ({ ...output, value: link(output.value, output) })),
  };
}

function staticScope(template: Properties, source: TemplateContext): Scope {
  const { region, stackName } = source;
  const pseudoParameters: Properties = {
    "AWS::AccountId": ACCOUNT_ID,
    "AWS::NotificationARNs": source.notificationArns ?? [],
    "AWS::Partition": "aws",
    "AWS::Region": region,
    "AWS::StackId":
      source.stackId ?? formatArn("cloudformation", region, `stack/${stackName}/00000000-0000-0000-0000-000000000000`),
    "AWS::StackName": stackName,
    "AWS::URLSuffix": "amazonaws.com",
  };
  const parameter = parameterReader(recordOf(template.Parameters), source.parameters, source.ssm);
  let includes = 0;
  const scope: Scope = {
    region,
    mappings: recordOf(template.Mappings),
    ref: (name) => dig(pseudoParameters, name) ?? parameter(name),
    include: (path) => {
      if (++includes > MAX_INCLUDES)
        throw fault(`More than ${MAX_INCLUDES} files are included. Does one include itself?`);
      return evaluate(source.include(path), scope);
    },
  };
  scope.condition = conditionReader(recordOf(template.Conditions), scope);
  return scope;
}

/** A map with the file that it includes. Its other members stay as they were written. */
function withIncluded(node: unknown, scope: Scope): unknown {
  const { "Fn::Transform": transform, ...rest } = recordOf(node);
  if (transform === undefined) return node;
  const included = evaluate(withOriginOf(node, { "Fn::Transform": transform }), scope);
  return isObject(included) ? { ...included, ...rest } : included;
}

/** SAM lets `Function.Alias` and the like stand for the resources that it generates. */
function shorthandScope(shorthands: ReadonlyMap<string, string>, ids: ReadonlySet<string>): Scope {
  const expand = (path: string): unknown => {
    if (shorthands.has(path) && !ids.has(path)) return ref(shorthands.get(path) ?? path);
    const [owner, kind, ...attribute] = path.split(".");
    const logicalId = shorthands.get(`${owner}.${kind}`);
    if (logicalId === undefined) return undefined;
    return attribute.length > 0 ? getAtt(logicalId, attribute.join(".")) : ref(logicalId);
  };
  return { ref: expand, attribute: (name, attribute) => expand(`${name}.${attribute}`) };
}
