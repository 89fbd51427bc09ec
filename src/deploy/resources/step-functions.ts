import { resolve } from "node:path";
import { formatArn } from "../../core/aws/arn.ts";
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/values/json.ts";
import type { Operation } from "../cloud.ts";
import { fault, type Location, locate, originOf, TemplateError } from "../template/location.ts";
import { parseText } from "../template/parse.ts";
import { dig, type Properties, pick, recordOf, textOf } from "../values.ts";
import { readById } from "./by-id.ts";
import { withResets } from "./changes.ts";
import {
  type Context,
  type Physical,
  type PrepareContext,
  physical,
  type ResourceType,
  type ResourceTypes,
  Skip,
} from "./type.ts";

const DEFAULTS = { LoggingConfiguration: { Level: "OFF" }, TracingConfiguration: { Enabled: false } };
const NUMBER_OR_BOOLEAN = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false)$/;
const PLACEHOLDER = /\$\{([^${}]*)\}/g;

/** Leaves the definition in `Definition`: as a map, which knows its lines, or as the text that the user wrote. */
function prepareMachine(properties: Properties, { resource, inputs }: PrepareContext): Properties {
  const { DefinitionS3Location: location, DefinitionString, Definition, ...settings } = properties;
  const { StateMachineType = "STANDARD" } = settings;
  if (Object.keys(pick(properties, "Definition DefinitionS3Location DefinitionString")).length !== 1) {
    throw fault("A state machine needs exactly one definition.");
  }
  if (location === undefined) return { ...settings, StateMachineType, Definition: Definition ?? DefinitionString };
  if (typeof location !== "string" || location.startsWith("s3://")) {
    throw new Skip("Its definition is in S3. Name a local file instead.");
  }
  const DefinitionFile = resolve(resource.folder, location.replaceAll("\\", "/"));
  const text = inputs.readText(DefinitionFile);
  const inFile = { ...settings, StateMachineType, DefinitionFile };
  // JSON stays text, as a placeholder in it need not stand inside quotes.
  if (text.trimStart().startsWith("{")) return { ...inFile, Definition: text };
  return { ...inFile, Definition: parseText(text, DefinitionFile), DefinitionYaml: text };
}

function substitute(text: string, substitutions: unknown, only = /^/): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) => {
    const value = dig(substitutions, name);
    return value !== undefined && only.test(textOf(value)) ? textOf(value) : placeholder;
  });
}

function definitionText({ Definition, DefinitionFile, DefinitionYaml, DefinitionSubstitutions }: Properties): string {
  // These go in before the YAML is read, so that the file's quotes decide whether they are text.
  const yaml = DefinitionYaml && substitute(textOf(DefinitionYaml), DefinitionSubstitutions, NUMBER_OR_BOOLEAN);
  const read = typeof yaml === "string" ? parseText(yaml, textOf(DefinitionFile)) : Definition;
  return substitute(isObject(read) ? JSON.stringify(read, undefined, 2) : textOf(read), DefinitionSubstitutions);
}

/** Sends the machine's settings, and traces a refused definition back to its line. */
async function send(operation: Operation<"step-functions">, properties: Properties, { cloud }: Context): Promise<void> {
  const { Definition, DefinitionFile, StateMachineName: name, StateMachineType: type, stateMachineArn } = properties;
  const definition = definitionText(properties);
  const settings = pick(properties, "EncryptionConfiguration LoggingConfiguration RoleArn TracingConfiguration");
  try {
    await cloud.call("step-functions", operation, { ...settings, definition, name, type, stateMachineArn });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== "InvalidDefinition") throw error;
    const document =
      originOf(Definition) || !DefinitionFile ? Definition : parseText(definition, textOf(DefinitionFile));
    throw new TemplateError(locatePointer(document, messageOf(error)), messageOf(error), { cause: error });
  }
}

/** Step Functions ends a finding with its place, as in `at /States/Charge/Retry[0]`. */
function locatePointer(document: unknown, message: string): Location | undefined {
  const keys = (/ at \/([^,']*)/.exec(message)?.[1] ?? "").split(/[/[\]]/).filter(Boolean);
  let location = locate(document);
  let node = document;
  for (const key of keys) {
    location = locate(node, key) ?? location;
    node = dig(node, key);
  }
  return location;
}

async function readMachine({ StateMachineName }: Properties, { cloud }: Context): Promise<Physical> {
  const Arn = formatArn("states", cloud.region, `stateMachine:${StateMachineName}`);
  const { name, revisionId } = await cloud.call("step-functions", "DescribeStateMachine", { stateMachineArn: Arn });
  return physical(Arn, { Arn, Name: name, StateMachineRevisionId: revisionId ?? "INITIAL" });
}

const stateMachine: ResourceType = {
  properties: `Definition DefinitionS3Location DefinitionString DefinitionSubstitutions EncryptionConfiguration
    LoggingConfiguration RoleArn! StateMachineName StateMachineType Tags TracingConfiguration`,
  attributes: "Arn Name StateMachineRevisionId",
  name: { property: "StateMachineName", maxLength: 80 },
  replacedBy: "StateMachineType",
  holds: "executions",
  standalone: true,
  prepare: prepareMachine,
  async create(properties, context) {
    await send("CreateStateMachine", properties, context);
    return readMachine(properties, context);
  },
  read: ({ properties }, context) => readMachine(properties, context),
  update: ({ id: stateMachineArn, properties }, previous, context) =>
    send("UpdateStateMachine", { ...withResets(properties, previous, DEFAULTS), stateMachineArn }, context),
  tagged: ({ id }) => ["step-functions", id],
  delete: ({ id }, { cloud }) => cloud.call("step-functions", "DeleteStateMachine", { stateMachineArn: id }),
};

const activity: ResourceType = {
  properties: "EncryptionConfiguration Name! Tags",
  attributes: "Arn Name",
  name: { property: "Name", maxLength: 80 },
  replacedBy: "EncryptionConfiguration",
  standalone: true,
  async create({ Tags: _tags, ...properties }, { cloud }) {
    const { activityArn } = await cloud.call("step-functions", "CreateActivity", properties);
    return physical(activityArn, { Arn: activityArn, Name: textOf(properties.Name) });
  },
  async read({ properties }, { cloud }) {
    const activityArn = formatArn("states", cloud.region, `activity:${properties.Name}`);
    const { name } = await cloud.call("step-functions", "DescribeActivity", { activityArn });
    return physical(activityArn, { Arn: activityArn, Name: name });
  },
  tagged: ({ id }) => ["step-functions", id],
  delete: ({ id: activityArn }, { cloud }) => cloud.call("step-functions", "DeleteActivity", { activityArn }),
};

const version: ResourceType = {
  properties: "Description Revision StateMachineArn! StateMachineRevisionId",
  attributes: "Arn",
  async create(properties, { cloud }) {
    const { stateMachineVersionArn } = await cloud.call("step-functions", "PublishStateMachineVersion", properties);
    return physical(stateMachineVersionArn, { Arn: stateMachineVersionArn });
  },
  read: readById("step-functions", "DescribeStateMachine", "stateMachineArn"),
  delete: ({ id }, { cloud }) =>
    cloud.call("step-functions", "DeleteStateMachineVersion", { stateMachineVersionArn: id }),
};

/** A gradual deployment shifts all traffic at once. */
function routingOf({ RoutingConfiguration, DeploymentPreference }: Properties): unknown {
  return RoutingConfiguration ?? [{ ...pick(recordOf(DeploymentPreference), "StateMachineVersionArn"), Weight: 100 }];
}

const alias: ResourceType = {
  properties: "DeploymentPreference Description Name RoutingConfiguration StateMachineArn",
  attributes: "Arn",
  name: { property: "Name", maxLength: 80 },
  replacedBy: "StateMachineArn",
  prepare(properties) {
    const RoutingConfiguration = routingOf(properties);
    const versionArn = dig(RoutingConfiguration, "0", "StateMachineVersionArn");
    const StateMachineArn = typeof versionArn === "string" ? versionArn.replace(/:\d+$/, "") : undefined;
    return { ...properties, RoutingConfiguration, StateMachineArn };
  },
  async create(properties, { cloud }) {
    const { stateMachineAliasArn: Arn } = await cloud.call("step-functions", "CreateStateMachineAlias", properties);
    return physical(Arn, { Arn });
  },
  async read({ properties }, { cloud }) {
    const Arn = `${properties.StateMachineArn}:${properties.Name}`;
    await cloud.call("step-functions", "DescribeStateMachineAlias", { stateMachineAliasArn: Arn });
    return physical(Arn, { Arn });
  },
  update: ({ id, properties }, _previous, { cloud }) =>
    cloud.call("step-functions", "UpdateStateMachineAlias", { ...properties, stateMachineAliasArn: id }),
  delete: ({ id }, { cloud }) => cloud.call("step-functions", "DeleteStateMachineAlias", { stateMachineAliasArn: id }),
};

export const STEP_FUNCTIONS_TYPES: ResourceTypes = {
  "AWS::StepFunctions::StateMachine": stateMachine,
  "AWS::StepFunctions::Activity": activity,
  "AWS::StepFunctions::StateMachineVersion": version,
  "AWS::StepFunctions::StateMachineAlias": alias,
};
