import type * as Iam from "@aws-sdk/client-iam";
import type { Reader } from "../../../core/database/types.ts";
import { attachmentCount, rolesWithPolicy } from "../attachments.ts";
import type { Serves } from "../context.ts";
import { checkedDocument, documentSize } from "../policy-document.ts";
import { addTags, conflict, isAwsPolicy, limitExceeded, newEntity, pageOfEntities, tagsOf } from "../requests.ts";
import {
  deleteEntity,
  insertEntity,
  listEntities,
  noSuchEntity,
  requireEntity,
  type StoredPolicy,
  withEntity,
} from "../store.ts";

const MAX_VERSIONS = 5;
const MAX_POLICY_CHARS = 6144;

type Version = StoredPolicy["versions"][number];

export const createPolicy: Serves<"CreatePolicy"> = async ({ db, clock, roles }, input, call) => {
  const entity = newEntity("policy", input.PolicyName, input, clock.nowMs());
  const policy: StoredPolicy = { ...entity, versions: [], defaultVersionId: "v1", lastVersionNumber: 0 };
  addVersion(policy, input.PolicyDocument, entity.createdMs);
  return db.transact(async (tx) => {
    await insertEntity(tx, "policy", policy);
    await addTags(tx, policy.arn, input.Tags);
    roles.changed(tx);
    return { Policy: { ...(await describe(tx, policy)), Tags: input.Tags } };
  }, call.tx);
};

export const getPolicy: Serves<"GetPolicy"> = async ({ db }, input, call) => {
  const reader = call.tx ?? db;
  const policy = await requireEntity(reader, "policy", input.PolicyArn);
  return { Policy: { ...(await describe(reader, policy)), Tags: await tagsOf(reader, policy.arn) } };
};

export const listPolicies: Serves<"ListPolicies"> = async ({ db }, input, call) => {
  const reader = call.tx ?? db;
  const [policies, end] = await pageOfEntities(input, (after, size) =>
    input.Scope === "AWS" ? [] : listEntities(reader, "policy", { pathPrefix: input.PathPrefix, after, size }),
  );
  const described: Iam.Policy[] = [];
  for (const policy of policies) described.push({ ...(await describe(reader, policy)), Description: undefined });
  return { Policies: described.filter(({ AttachmentCount }) => !input.OnlyAttached || AttachmentCount), ...end };
};

export const deletePolicy: Serves<"DeletePolicy"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], async (policy, tx) => {
    if ((await attachmentCount(tx, policy.arn)) > 0) throw conflict("Cannot delete a policy attached to entities.");
    if (policy.versions.length > 1) {
      throw conflict(
        "This policy has more than one version. Before you delete a policy, you must delete the policy's versions.",
      );
    }
    await deleteEntity(tx, "policy", policy);
  });
};

export const listEntitiesForPolicy: Serves<"ListEntitiesForPolicy"> = async ({ db }, input, call) => {
  const { PolicyArn, EntityFilter = "Role", PathPrefix = "/" } = input;
  const reader = call.tx ?? db;
  if (!isAwsPolicy(PolicyArn)) await requireEntity(reader, "policy", PolicyArn);
  const [roles, end] = await pageOfEntities(input, (after, size) =>
    EntityFilter === "Role" ? rolesWithPolicy(reader, PolicyArn, after, size) : [],
  );
  const PolicyRoles = roles
    .filter(({ path }) => path.startsWith(PathPrefix))
    .map(({ name, id }) => ({ RoleName: name, RoleId: id }));
  return { PolicyRoles, PolicyGroups: [], PolicyUsers: [], ...end };
};

export const createPolicyVersion: Serves<"CreatePolicyVersion"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], (policy) => {
    const version = addVersion(policy, input.PolicyDocument, context.clock.nowMs());
    if (input.SetAsDefault) policy.defaultVersionId = version.id;
    return { PolicyVersion: describeVersion(policy, version) };
  });
};

export const getPolicyVersion: Serves<"GetPolicyVersion"> = async ({ db }, input, call) => {
  const policy = await requireEntity(call.tx ?? db, "policy", input.PolicyArn);
  const version = requireVersion(policy, input.VersionId);
  return { PolicyVersion: { ...describeVersion(policy, version), Document: encodeURIComponent(version.document) } };
};

export const listPolicyVersions: Serves<"ListPolicyVersions"> = async ({ db }, input, call) => {
  const policy = await requireEntity(call.tx ?? db, "policy", input.PolicyArn);
  return { Versions: policy.versions.map((version) => describeVersion(policy, version)).reverse(), IsTruncated: false };
};

export const setDefaultPolicyVersion: Serves<"SetDefaultPolicyVersion"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], (policy) => {
    policy.defaultVersionId = requireVersion(policy, input.VersionId).id;
  });
};

export const deletePolicyVersion: Serves<"DeletePolicyVersion"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], (policy) => {
    const version = requireVersion(policy, input.VersionId);
    if (version.id === policy.defaultVersionId) throw conflict("Cannot delete the default version of a policy.");
    policy.versions.splice(policy.versions.indexOf(version), 1);
  });
};

function addVersion(policy: StoredPolicy, given: string, createdMs: number): Version {
  const document = checkedDocument(given, "permissions");
  if (documentSize(document) > MAX_POLICY_CHARS) throw limitExceeded("PolicySize", MAX_POLICY_CHARS);
  if (policy.versions.length >= MAX_VERSIONS) throw limitExceeded("VersionsPerPolicy", MAX_VERSIONS);
  const version = { id: `v${++policy.lastVersionNumber}`, document, createdMs };
  policy.versions.push(version);
  return version;
}

function requireVersion(policy: StoredPolicy, id: string): Version {
  const version = policy.versions.find((one) => one.id === id);
  if (!version) throw noSuchEntity(`Policy ${policy.arn} version ${id} does not exist or is not attachable.`);
  return version;
}

async function describe(reader: Reader, policy: StoredPolicy): Promise<Iam.Policy> {
  return {
    PolicyName: policy.name,
    PolicyId: policy.id,
    Arn: policy.arn,
    Path: policy.path,
    Description: policy.description,
    DefaultVersionId: policy.defaultVersionId,
    AttachmentCount: await attachmentCount(reader, policy.arn),
    IsAttachable: true,
    CreateDate: new Date(policy.createdMs),
    UpdateDate: new Date(policy.versions.at(-1)?.createdMs ?? policy.createdMs),
  };
}

function describeVersion(policy: StoredPolicy, { id, createdMs }: Version): Iam.PolicyVersion {
  return { VersionId: id, IsDefaultVersion: id === policy.defaultVersionId, CreateDate: new Date(createdMs) };
}
