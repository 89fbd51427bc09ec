import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { AwsError } from "../../../core/errors.ts";
import { layerArn, layerKey, layerName } from "../configuration/layer-names.ts";
import {
  noPolicy,
  ORGANIZATION,
  policyDocument,
  principalElement,
  STATEMENT_ID,
  withoutStatement,
  withStatement,
} from "../configuration/policy.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { checkRevision, notFound } from "../errors.ts";
import type { Policy } from "../model.ts";
import { whole } from "../names.ts";
import { findLayerVersion, type LayerKey, lockLayerVersion, saveLayerVersion } from "../store/layers.ts";

export const addLayerVersionPermission: Serves<"AddLayerVersionPermission"> = async (context, input, call) => {
  checkConstraints([
    ["statementId", input.StatementId, STATEMENT_ID],
    ["action", input.Action, { max: 22, pattern: whole("lambda:GetLayerVersion") }],
    ["principal", input.Principal, { pattern: whole(String.raw`\d{12}|\*|arn:(aws[a-zA-Z-]*):iam::\d{12}:root`) }],
    ["organizationId", input.OrganizationId, { max: 34, pattern: ORGANIZATION }],
  ]);
  const statement = {
    Sid: input.StatementId,
    Effect: "Allow",
    Principal: principalElement(input.Principal),
    Action: input.Action,
    Resource: layerArn(call.region, layerName(input, call), input.VersionNumber),
    Condition: input.OrganizationId && { StringEquals: { "aws:PrincipalOrgID": input.OrganizationId } },
  };
  const policy = await changePolicy(context, input, call, (current) => withStatement(current, statement));
  return { Statement: JSON.stringify(statement), RevisionId: policy?.revisionId };
};

export const removeLayerVersionPermission: Serves<"RemoveLayerVersionPermission"> = async (context, input, call) => {
  checkConstraints([["statementId", input.StatementId, STATEMENT_ID]]);
  await changePolicy(context, input, call, (current) => withoutStatement(current, input.StatementId));
};

export const getLayerVersionPolicy: Serves<"GetLayerVersionPolicy"> = async ({ core }, input, call) => {
  const key = layerKey(input, call);
  const layer = await findLayerVersion(call.tx ?? core.db, key);
  if (!layer) throw noSuchVersion(key);
  if (!layer.policy) throw noPolicy();
  return { Policy: policyDocument(layer.policy), RevisionId: layer.policy.revisionId };
};

function changePolicy(
  { core }: LambdaContext,
  input: { LayerName: string; VersionNumber: number; RevisionId?: string | undefined },
  call: Call,
  change: (policy: Policy | undefined) => Policy | undefined,
): Promise<Policy | undefined> {
  const key = layerKey(input, call);
  return core.db.transact(async (tx) => {
    const layer = await lockLayerVersion(tx, key);
    if (!layer) throw noSuchVersion(key);
    checkRevision(input.RevisionId, [layer.policy?.revisionId], "GetLayerPolicy");
    layer.policy = change(layer.policy);
    await saveLayerVersion(tx, call.region, layer);
    return layer.policy;
  }, call.tx);
}

function noSuchVersion({ region, name, version }: LayerKey): AwsError {
  return notFound(`Layer version ${layerArn(region, name, version)} does not exist.`);
}
