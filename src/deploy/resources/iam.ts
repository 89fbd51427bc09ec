import { formatArn } from "../../core/aws/arn.ts";
import { unlessMissing } from "../cloud.ts";
import { differs, dig, listOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import { removedItems } from "./changes.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes } from "./type.ts";

function described({ Role }: { Role?: Partial<Record<"RoleName" | "Arn" | "RoleId", string>> }): Physical {
  return physical(Role?.RoleName, { Arn: Role?.Arn, RoleId: Role?.RoleId });
}

/** For a policy that the user's account has and this server lacks. Like any unknown one of AWS's, it may allow anything. */
function standInFor(policyArn: unknown): string {
  return `arn:aws:iam::aws:policy/not-in-millrace/${
    textOf(policyArn)
      .split("/")
      .at(-1)
      ?.replace(/[^!-~]/g, "") || "unnamed"
  }`;
}

const role: ResourceType = {
  properties:
    "AssumeRolePolicyDocument! Description ManagedPolicyArns MaxSessionDuration Path PermissionsBoundary Policies RoleName Tags",
  attributes: "Arn RoleId",
  name: { property: "RoleName", maxLength: 64 },
  replacedBy: "Path",
  standalone: true,
  async create(properties, { cloud }) {
    const input = pick(properties, "AssumeRolePolicyDocument Description MaxSessionDuration Path RoleName");
    return described(await cloud.call("iam", "CreateRole", input));
  },
  read: ({ properties }, { cloud }) => cloud.call("iam", "GetRole", properties).then(described),
  async update({ id: RoleName, properties }, previous, { cloud }) {
    const PolicyDocument = properties.AssumeRolePolicyDocument;
    await cloud.call("iam", "UpdateAssumeRolePolicy", { RoleName, PolicyDocument });
    const settings = "Description MaxSessionDuration";
    if (!differs(pick(properties, settings), pick(previous, settings))) return;
    await cloud.call("iam", "UpdateRole", { Description: "", MaxSessionDuration: 3600, ...properties });
  },
  async configure({ id: RoleName, properties }, previous, { cloud }) {
    for (const policy of removedItems(previous.Policies, properties.Policies, (item) => dig(item, "PolicyName"))) {
      await unlessMissing(cloud.call("iam", "DeleteRolePolicy", { ...recordOf(policy), RoleName }));
    }
    for (const policy of listOf(properties.Policies))
      await cloud.call("iam", "PutRolePolicy", { ...recordOf(policy), RoleName });
    for (const arn of removedItems(previous.ManagedPolicyArns, properties.ManagedPolicyArns, textOf)) {
      for (const PolicyArn of [arn, standInFor(arn)]) {
        await unlessMissing(cloud.call("iam", "DetachRolePolicy", { RoleName, PolicyArn }));
      }
    }
    for (const PolicyArn of listOf(properties.ManagedPolicyArns)) {
      if (await unlessMissing(cloud.call("iam", "AttachRolePolicy", { RoleName, PolicyArn }))) continue;
      await cloud.call("iam", "AttachRolePolicy", { RoleName, PolicyArn: standInFor(PolicyArn) });
    }
    const { PermissionsBoundary } = properties;
    if (PermissionsBoundary) await cloud.call("iam", "PutRolePermissionsBoundary", { RoleName, PermissionsBoundary });
    else if (previous.PermissionsBoundary) await cloud.call("iam", "DeleteRolePermissionsBoundary", { RoleName });
  },
  tagged: ({ id }) => ["iam", id],
  async delete({ id: RoleName }, { cloud }) {
    const { PolicyNames = [] } = await cloud.call("iam", "ListRolePolicies", { RoleName });
    for (const PolicyName of PolicyNames) await cloud.call("iam", "DeleteRolePolicy", { RoleName, PolicyName });
    const { AttachedPolicies = [] } = await cloud.call("iam", "ListAttachedRolePolicies", { RoleName });
    for (const { PolicyArn } of AttachedPolicies) await cloud.call("iam", "DetachRolePolicy", { RoleName, PolicyArn });
    await cloud.call("iam", "DeleteRole", { RoleName });
  },
};

/** A template may name roles that were never created here. */
async function forEachRole(properties: Properties, call: (RoleName: unknown) => Promise<unknown>): Promise<void> {
  for (const name of listOf(properties.Roles ?? properties.RoleName)) await unlessMissing(call(name));
}

function inlinePolicy(properties: string): ResourceType {
  return {
    properties,
    attributes: "Id",
    leaf: true,
    standalone: true,
    async create(policy, { cloud }) {
      await forEachRole(policy, (RoleName) => cloud.call("iam", "PutRolePolicy", { ...policy, RoleName }));
      const Id = [policy.PolicyName, policy.Roles ?? policy.RoleName].flat().join("|");
      return physical(Id, { Id });
    },
    delete: ({ properties: policy }, { cloud }) =>
      forEachRole(policy, (RoleName) => cloud.call("iam", "DeleteRolePolicy", { ...policy, RoleName })),
  };
}

async function readPolicy({ properties }: { properties: Properties }, { cloud }: Context): Promise<Physical> {
  const PolicyArn = formatArn("iam", "", `policy${properties.Path ?? "/"}${properties.ManagedPolicyName}`);
  const { Policy } = await cloud.call("iam", "GetPolicy", { PolicyArn });
  return physical(PolicyArn, { PolicyArn, PolicyId: Policy?.PolicyId });
}

const managedPolicy: ResourceType = {
  properties: "Description Groups ManagedPolicyName Path PolicyDocument! Roles Users",
  attributes: "PolicyArn PolicyId",
  name: { property: "ManagedPolicyName", maxLength: 128 },
  replacedBy: "Path",
  standalone: true,
  async create(properties, context) {
    await context.cloud.call("iam", "CreatePolicy", { ...properties, PolicyName: properties.ManagedPolicyName });
    return readPolicy({ properties }, context);
  },
  read: readPolicy,
  async update({ id: PolicyArn, properties }, previous, { cloud }) {
    if (!differs(properties.PolicyDocument, previous.PolicyDocument)) return;
    const { Policy } = await cloud.call("iam", "GetPolicy", { PolicyArn });
    await cloud.call("iam", "CreatePolicyVersion", { ...properties, PolicyArn, SetAsDefault: true });
    await cloud.call("iam", "DeletePolicyVersion", { PolicyArn, VersionId: Policy?.DefaultVersionId });
  },
  async configure({ id: PolicyArn, properties }, previous, { cloud }) {
    const Roles = removedItems(previous.Roles, properties.Roles, textOf);
    await forEachRole({ Roles }, (RoleName) => cloud.call("iam", "DetachRolePolicy", { RoleName, PolicyArn }));
    await forEachRole(properties, (RoleName) => cloud.call("iam", "AttachRolePolicy", { RoleName, PolicyArn }));
  },
  async delete({ id: PolicyArn, properties }, { cloud }) {
    await forEachRole(properties, (RoleName) => cloud.call("iam", "DetachRolePolicy", { RoleName, PolicyArn }));
    await cloud.call("iam", "DeletePolicy", { PolicyArn });
  },
};

export const IAM_TYPES: ResourceTypes = {
  "AWS::IAM::Role": role,
  "AWS::IAM::Policy": inlinePolicy("Groups PolicyDocument! PolicyName! Roles Users"),
  "AWS::IAM::RolePolicy": inlinePolicy("PolicyDocument PolicyName! RoleName!"),
  "AWS::IAM::ManagedPolicy": managedPolicy,
};
