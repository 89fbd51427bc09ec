import type { DeleteResourcePolicyRequest, ResourcePolicy } from "@aws-sdk/client-cloudwatch-logs";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { parseObject, withoutByteOrderMark } from "../../../core/values/json.ts";
import type { Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken, limitExceeded } from "../errors.ts";
import { groupArn, groupNameIn } from "../names.ts";
import { requireLockedGroup } from "../store/groups.ts";
import {
  deletePolicy,
  findPolicy,
  listPolicies,
  type PolicyKey,
  type PolicyRow,
  savePolicy,
} from "../store/policies.ts";

const MAX_ACCOUNT_POLICIES = 10;

export const putResourcePolicy: Serves<"PutResourcePolicy"> = async ({ db, clock }, input, call) => {
  const { policyDocument = "" } = input;
  checkParameters(["policyDocument", policyDocument, { min: 1, max: 5120 }]);
  const document = normalize(policyDocument);
  const key = keyOf(input, call.region);
  return db.transact(async (tx) => {
    const previous = await lockPolicy(tx, key, input.expectedRevisionId);
    if (!previous && key.scope === "ACCOUNT") {
      const others = await listPolicies(tx, { ...key, name: "" }, MAX_ACCOUNT_POLICIES);
      if (others.length === MAX_ACCOUNT_POLICIES) throw limitExceeded();
    }
    const policy = { ...key, document, revision: (previous?.revision ?? 0) + 1, updated_ms: clock.nowMs() };
    await savePolicy(tx, policy);
    const resourcePolicy = { ...describe(policy), policyDocument };
    return { resourcePolicy, revisionId: resourcePolicy.revisionId };
  }, call.tx);
};

export const deleteResourcePolicy: Serves<"DeleteResourcePolicy"> = async ({ db }, input, call) => {
  const key = keyOf(input, call.region);
  await db.transact(async (tx) => {
    if (!(await lockPolicy(tx, key, input.expectedRevisionId))) {
      throw new AwsError("ResourceNotFoundException", `Policy with name [${key.name}] does not exist.`);
    }
    await deletePolicy(tx, key);
  }, call.tx);
};

export const describeResourcePolicies: Serves<"DescribeResourcePolicies"> = async ({ db }, input, { region, tx }) => {
  const { limit = 50, policyScope = "ACCOUNT", resourceArn, nextToken: token } = input;
  checkParameters(
    ["limit", limit, { min: 1, max: 50 }],
    ["policyScope", policyScope, { oneOf: ["ACCOUNT", "RESOURCE"] }],
  );
  if (resourceArn !== undefined) {
    const policy = await findPolicy(tx ?? db, keyOf({ resourceArn }, region));
    return { resourcePolicies: policy ? [describe(policy)] : [] };
  }
  const [name] = decodeToken<[string]>(token, [""], invalidToken);
  const rows = await listPolicies(tx ?? db, { region, scope: policyScope, name }, limit + 1);
  const { items, nextToken } = toPage(rows, limit, (row) => [row.name]);
  return { resourcePolicies: items.map(describe), nextToken };
};

function keyOf({ policyName, resourceArn }: DeleteResourcePolicyRequest, region: string): PolicyKey {
  if (resourceArn !== undefined) {
    return { region, scope: "RESOURCE", name: groupArn({ region, name: groupNameIn(resourceArn, region) }) };
  }
  if (!policyName) throw invalidParameter("Either policyName or resourceArn is required.");
  checkParameters(["policyName", policyName, { max: 512 }]);
  return { region, scope: "ACCOUNT", name: policyName };
}

async function lockPolicy(
  tx: Tx,
  key: PolicyKey,
  expectedRevision: string | undefined,
): Promise<PolicyRow | undefined> {
  if (key.scope === "RESOURCE") await requireLockedGroup(tx, key.region, groupNameIn(key.name, key.region));
  else await tx.lock(`log policies ${key.region}`);
  const policy = await findPolicy(tx, key);
  if (expectedRevision !== undefined && expectedRevision !== String(policy?.revision)) {
    throw new AwsError("OperationAbortedException", "The policy has changed since the expected revision.");
  }
  return policy;
}

/** AWS gives a policy back with a version, and with each list of one text as that text. */
function normalize(text: string): string {
  const document = parseObject(withoutByteOrderMark(text));
  if (!document?.Statement) {
    throw invalidParameter(
      "Error occurred while parsing accessPolicy. Please check if the accessPolicy has been constructed correctly using IAM grammar.",
    );
  }
  return JSON.stringify({ Version: "2008-10-17", ...document }, (_, value: unknown) =>
    Array.isArray(value) && value.length === 1 && typeof value[0] === "string" ? value[0] : value,
  );
}

function describe({ scope, name, document, revision, updated_ms }: PolicyRow): ResourcePolicy {
  const identity = scope === "ACCOUNT" ? { policyName: name } : { resourceArn: name, revisionId: String(revision) };
  return { ...identity, policyDocument: document, lastUpdatedTime: updated_ms, policyScope: scope };
}
