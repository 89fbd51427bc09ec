import type { DeleteResourcePolicyInput } from "@aws-sdk/client-dynamodb";
import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid, invalidParameter, notFound } from "../errors.ts";
import { tableArnIn } from "../tables/names.ts";
import { deletePolicy, findPolicy, putPolicy } from "../tables/policies.ts";
import { addTags } from "../tables/tags.ts";

export const tagResource: Serves<"TagResource"> = async (context, { ResourceArn, Tags }, call) => {
  await withResource(context, ResourceArn, call, (tx) => {
    if (Tags.length === 0) throw invalid("Atleast one Tag needs to be provided as Input.");
    return addTags(tx, ResourceArn, Tags);
  });
};

export const untagResource: Serves<"UntagResource"> = async (context, { ResourceArn, TagKeys }, call) => {
  await withResource(context, ResourceArn, call, (tx) => {
    if (TagKeys.length === 0) throw invalid("Atleast one Tag Key needs to be provided as Input.");
    return deleteTags(tx, ResourceArn, TagKeys);
  });
};

export const listTagsOfResource: Serves<"ListTagsOfResource"> = async (context, { ResourceArn }, call) => {
  // This is how AWS answers for a table that is not there.
  const message = `User: ${call.principal} is not authorized to perform: dynamodb:ListTagsOfResource on resource: ${ResourceArn}`;
  const missing = new AwsError("AccessDeniedException", message);
  const tags = await withResource(context, ResourceArn, call, (tx) => listTags(tx, ResourceArn), missing);
  return { Tags: tags.map(([Key, Value]) => ({ Key, Value })) };
};

export const putResourcePolicy: Serves<"PutResourcePolicy"> = (context, input, call) => {
  return withResource(context, input.ResourceArn, call, async (tx) => {
    await expectedRevision(tx, input);
    return { RevisionId: await putPolicy(context, tx, input.ResourceArn, input.Policy) };
  });
};

export const getResourcePolicy: Serves<"GetResourcePolicy"> = (context, { ResourceArn }, call) => {
  return withResource(context, ResourceArn, call, async (tx) => {
    const found = await findPolicy(tx, ResourceArn);
    if (!found) throw noPolicy(ResourceArn);
    return { Policy: found.policy, RevisionId: found.revision };
  });
};

export const deleteResourcePolicy: Serves<"DeleteResourcePolicy"> = (context, input, call) => {
  return withResource(context, input.ResourceArn, call, async (tx) => {
    const RevisionId = await expectedRevision(tx, input);
    await deletePolicy(context, tx, input.ResourceArn);
    return { RevisionId };
  });
};

/** Runs `body` with the table or stream locked. */
function withResource<Result>(
  { db }: DynamoDbContext,
  arn: string,
  call: Call,
  body: (tx: Tx) => Promise<Result>,
  missing = notFound(`ResourceArn: ${arn}`),
): Promise<Result> {
  if (!arn.startsWith("arn:")) throw invalidParameter(`ARNs must start with 'arn:': ${arn}`);
  if (!tableArnIn(arn) || arn.includes("/index/"))
    throw invalid(`Invalid TableArn: Invalid ResourceArn provided as input ${arn}`);
  const sql = `SELECT 1 FROM ${arn.includes("/stream/") ? "dynamodb_streams" : "dynamodb_tables"} WHERE arn = ? FOR UPDATE`;
  return db.transact(async (tx) => {
    if (!(await tx.get(sql, arn))) throw missing;
    return body(tx);
  }, call.tx);
}

async function expectedRevision(tx: Tx, input: Input<DeleteResourcePolicyInput>): Promise<string | undefined> {
  const revision = (await findPolicy(tx, input.ResourceArn))?.revision;
  if (input.ExpectedRevisionId && input.ExpectedRevisionId !== (revision ?? "NO_POLICY"))
    throw noPolicy(input.ResourceArn);
  return revision;
}

function noPolicy(arn: string): AwsError {
  return new AwsError(
    "PolicyNotFoundException",
    `Resource-based policy not found for the provided ResourceArn: ${arn}`,
  );
}
