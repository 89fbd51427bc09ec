import type * as Iam from "@aws-sdk/client-iam";
import { attachedPolicyArns } from "../attachments.ts";
import type { Serves } from "../context.ts";
import { checkedDocument } from "../policy-document.ts";
import { addTags, check, conflict, newEntity, pageOfEntities, tagsOf } from "../requests.ts";
import { deleteEntity, insertEntity, listEntities, requireEntity, type StoredRole, withEntity } from "../store.ts";

const SESSION_SECONDS = { min: 3600, max: 43_200 };

export const createRole: Serves<"CreateRole"> = async ({ db, clock, roles }, input, call) => {
  const role: StoredRole = {
    ...newEntity("role", input.RoleName, input, clock.nowMs()),
    trustPolicy: checkedDocument(input.AssumeRolePolicyDocument, "trust"),
    maxSessionSeconds: input.MaxSessionDuration ?? SESSION_SECONDS.min,
    boundaryArn: input.PermissionsBoundary,
    inlinePolicies: [],
  };
  check(["maxSessionDuration", role.maxSessionSeconds, SESSION_SECONDS]);
  await db.transact(async (tx) => {
    await insertEntity(tx, "role", role);
    await addTags(tx, role.arn, input.Tags);
    roles.changed(tx);
  }, call.tx);
  return { Role: { ...describe(role), Tags: input.Tags } };
};

export const getRole: Serves<"GetRole"> = async ({ db }, input, call) => {
  const role = await requireEntity(call.tx ?? db, "role", input.RoleName);
  return { Role: { ...describe(role), Tags: await tagsOf(call.tx ?? db, role.arn), RoleLastUsed: {} } };
};

export const listRoles: Serves<"ListRoles"> = async ({ db }, input, call) => {
  const [roles, end] = await pageOfEntities(input, (after, size) =>
    listEntities(call.tx ?? db, "role", { pathPrefix: input.PathPrefix, after, size }),
  );
  return { Roles: roles.map((role) => ({ ...describe(role), PermissionsBoundary: undefined })), ...end };
};

export const updateRole: Serves<"UpdateRole"> = (context, input, call) => {
  check(
    ["description", input.Description, { max: 1000 }],
    ["maxSessionDuration", input.MaxSessionDuration, SESSION_SECONDS],
  );
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.description = input.Description ?? role.description;
    role.maxSessionSeconds = input.MaxSessionDuration ?? role.maxSessionSeconds;
  });
};

export const updateRoleDescription: Serves<"UpdateRoleDescription"> = async (context, input, call) => {
  await updateRole(context, input, call);
  return getRole(context, input, call);
};

export const updateAssumeRolePolicy: Serves<"UpdateAssumeRolePolicy"> = (context, input, call) => {
  const document = checkedDocument(input.PolicyDocument, "trust");
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.trustPolicy = document;
  });
};

export const putRolePermissionsBoundary: Serves<"PutRolePermissionsBoundary"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.boundaryArn = input.PermissionsBoundary;
  });
};

export const deleteRolePermissionsBoundary: Serves<"DeleteRolePermissionsBoundary"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.boundaryArn = undefined;
  });
};

export const deleteRole: Serves<"DeleteRole"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], async (role, tx) => {
    if ((await attachedPolicyArns(tx, role.name)).length > 0)
      throw conflict("Cannot delete entity, must detach all policies first.");
    if (role.inlinePolicies.length > 0) throw conflict("Cannot delete entity, must delete policies first.");
    await deleteEntity(tx, "role", role);
  });
};

/** Terraform asks before it deletes a role. Millrace has no instance profiles. */
export const listInstanceProfilesForRole: Serves<"ListInstanceProfilesForRole"> = async ({ db }, input, call) => {
  await requireEntity(call.tx ?? db, "role", input.RoleName);
  return { InstanceProfiles: [], IsTruncated: false };
};

function describe(role: StoredRole): Iam.Role {
  return {
    RoleName: role.name,
    RoleId: role.id,
    Arn: role.arn,
    Path: role.path,
    Description: role.description,
    CreateDate: new Date(role.createdMs),
    AssumeRolePolicyDocument: encodeURIComponent(role.trustPolicy),
    MaxSessionDuration: role.maxSessionSeconds,
    PermissionsBoundary: role.boundaryArn
      ? { PermissionsBoundaryType: "PermissionsBoundaryPolicy", PermissionsBoundaryArn: role.boundaryArn }
      : undefined,
  };
}
