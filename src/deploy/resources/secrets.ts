import { parseObject } from "../../core/values/json.ts";
import { fault } from "../template/location.ts";
import { differs, type Properties, pick, recordOf, textOf } from "../values.ts";
import { withResets } from "./changes.ts";
import { givenSecret } from "./ssm-given.ts";
import {
  type Context,
  NotFound,
  type Physical,
  physical,
  type ResourceType,
  type ResourceTypes,
  Skip,
} from "./type.ts";

const VALUE = "SecretString GenerateSecretString";

const secret: ResourceType = {
  properties: `Description KmsKeyId Name ReplicaRegions Tags Type ${VALUE}`,
  attributes: "Id",
  name: { property: "Name", maxLength: 256 },
  replacedBy: "",
  holds: "values",
  standalone: true,
  dispensable: "KmsKeyId",
  reduce({ ReplicaRegions, ...properties }, skipPart) {
    if (ReplicaRegions) skipPart("ReplicaRegions", "Millrace does not support replicas of a secret.");
    return properties;
  },
  async create(properties, context) {
    if (await keepsGiven(properties, context)) return read(properties, context);
    const request = {
      ...pick(properties, "Name Description KmsKeyId"),
      SecretString: await secretStringOf(properties, context),
    };
    const { ARN } = await context.cloud.call("secrets-manager", "CreateSecret", request);
    return physical(ARN, { Id: ARN });
  },
  async read({ id, properties }, context) {
    // A value from --secret stands in for the template's, and is no rival for the name.
    if (!id && (await givenSecret(context.cloud, textOf(properties.Name))) !== undefined) throw new NotFound();
    return read(properties, context);
  },
  save: ({ id }, context) => versionsByStage(id, context),
  async update({ id: SecretId, properties }, previous, context) {
    if (await keepsGiven(properties, context)) return;
    // Any other change leaves the value alone, which a user or a rotation may have set since.
    const isNew = differs(pick(properties, VALUE), pick(previous, VALUE));
    const { saved } = context;
    await context.cloud.call("secrets-manager", "UpdateSecret", {
      ...pick(withResets(properties, previous, { Description: "", KmsKeyId: "" }), "Description KmsKeyId"),
      SecretId,
      SecretString: isNew && !saved ? await secretStringOf(properties, context) : undefined,
    });
    if (isNew && saved?.AWSCURRENT) await restoreStages(SecretId, saved, context);
  },
  tagged: ({ id }) => ["secrets-manager", id],
  delete: ({ id: SecretId }, { cloud }) =>
    cloud.call("secrets-manager", "DeleteSecret", { SecretId, ForceDeleteWithoutRecovery: true }),
};

const policy: ResourceType = {
  properties: "BlockPublicPolicy ResourcePolicy! SecretId!",
  attributes: "Id",
  leaf: true,
  async create(properties, { cloud }) {
    const { ARN } = await cloud.call("secrets-manager", "PutResourcePolicy", properties);
    return physical(ARN, { Id: ARN });
  },
  delete: ({ id: SecretId }, { cloud }) => cloud.call("secrets-manager", "DeleteResourcePolicy", { SecretId }),
};

const rotation: ResourceType = {
  properties: `ExternalSecretRotationMetadata ExternalSecretRotationRoleArn HostedRotationLambda RotateImmediatelyOnUpdate
    RotationLambdaARN RotationRules SecretId!`,
  attributes: "Id",
  replacedBy: "SecretId",
  leaf: true,
  prepare(properties) {
    if (!properties.RotationLambdaARN) throw new Skip("Millrace rotates a secret only by a function of your own.");
    return properties;
  },
  create: rotate,
  update: ({ properties }, _previous, context) => rotate(properties, context),
  delete: ({ id: SecretId }, { cloud }) => cloud.call("secrets-manager", "CancelRotateSecret", { SecretId }),
};

async function rotate(properties: Properties, { cloud }: Context): Promise<Physical> {
  const request = { ...properties, RotateImmediately: properties.RotateImmediatelyOnUpdate };
  const { ARN } = await cloud.call("secrets-manager", "RotateSecret", request);
  return physical(ARN, { Id: ARN });
}

async function read({ Name: SecretId }: Properties, { cloud }: Context): Promise<Physical> {
  const { ARN } = await cloud.call("secrets-manager", "DescribeSecret", { SecretId });
  return physical(ARN, { Id: ARN });
}

async function versionsByStage(SecretId: string, { cloud }: Context): Promise<Properties> {
  const { VersionIdsToStages = {} } = await cloud.call("secrets-manager", "DescribeSecret", { SecretId });
  return Object.fromEntries(
    Object.entries(VersionIdsToStages).flatMap(([id, stages]) => stages.map((stage) => [stage, id])),
  );
}

/** The template cannot give the earlier value again: it may have been generated, rotated or set by hand. */
async function restoreStages(SecretId: string, saved: Properties, context: Context): Promise<void> {
  // In this order, as moving the first moves the second.
  for (const VersionStage of ["AWSCURRENT", "AWSPREVIOUS"]) {
    const RemoveFromVersionId = (await versionsByStage(SecretId, context))[VersionStage];
    const MoveToVersionId = saved[VersionStage];
    if (RemoveFromVersionId === MoveToVersionId) continue;
    const request = { SecretId, VersionStage, RemoveFromVersionId, MoveToVersionId };
    await context.cloud.call("secrets-manager", "UpdateSecretVersionStage", request);
  }
}

async function keepsGiven({ Name }: Properties, { cloud, warn }: Context): Promise<boolean> {
  const isGiven = (await givenSecret(cloud, textOf(Name))) !== undefined;
  if (isGiven) warn("It keeps the value that was given with --secret.");
  return isGiven;
}

async function secretStringOf(
  { SecretString, GenerateSecretString }: Properties,
  { cloud }: Context,
): Promise<unknown> {
  if (GenerateSecretString == null) return SecretString;
  if (SecretString != null) throw fault("Give either SecretString or GenerateSecretString, not both.");
  const { SecretStringTemplate, GenerateStringKey, ...recipe } = recordOf(GenerateSecretString);
  const { RandomPassword } = await cloud.call("secrets-manager", "GetRandomPassword", recipe);
  if (SecretStringTemplate == null && GenerateStringKey == null) return RandomPassword;
  const template = parseObject(textOf(SecretStringTemplate));
  if (!template || !GenerateStringKey) {
    throw fault(
      "GenerateSecretString needs both a GenerateStringKey and a SecretStringTemplate that is a JSON object.",
    );
  }
  return JSON.stringify({ ...template, [textOf(GenerateStringKey)]: RandomPassword });
}

export const SECRETS_TYPES: ResourceTypes = {
  "AWS::SecretsManager::Secret": secret,
  "AWS::SecretsManager::ResourcePolicy": policy,
  "AWS::SecretsManager::RotationSchedule": rotation,
};
