import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAGS, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { dashboardArn } from "../alarm.ts";
import type { Serves } from "../context.ts";
import { VALIDATION_ERROR } from "../errors.ts";

export const tagResource: Serves<"TagResource"> = ({ db }, { ResourceARN, Tags }, call) => {
  const tags = Tags.map(({ Key, Value }): Tag => [Key, Value]);
  checkConstraints(tagConstraints(tags, "list"), VALIDATION_ERROR);
  const tooMany = (): AwsError =>
    new AwsError("InvalidParameterValueException", `A resource can have at most ${MAX_TAGS} tags.`);
  return db.transact(async (tx) => {
    await holdResource(tx, ResourceARN);
    await putTags(tx, ResourceARN, tags, tooMany);
  }, call.tx);
};

export const untagResource: Serves<"UntagResource"> = ({ db }, { ResourceARN, TagKeys }, call) => {
  return db.transact(async (tx) => {
    await holdResource(tx, ResourceARN);
    await deleteTags(tx, ResourceARN, TagKeys);
  }, call.tx);
};

/** As on AWS, an alarm that does not exist has no tags. */
export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ db }, { ResourceARN }, { tx }) => {
  if (!ResourceARN.startsWith("arn:aws:cloudwatch:")) throw notFound(ResourceARN);
  return { Tags: (await listTags(tx ?? db, ResourceARN)).map(([Key, Value]) => ({ Key, Value })) };
};

async function holdResource(tx: Tx, arn: string): Promise<void> {
  const prefix = dashboardArn("");
  const row = arn.startsWith(prefix)
    ? await tx.get("SELECT 1 FROM dashboards WHERE name = ? FOR SHARE", arn.slice(prefix.length))
    : await tx.get("SELECT 1 FROM alarms WHERE arn = ? FOR SHARE", arn);
  if (!row) throw notFound(arn);
}

function notFound(arn: string): AwsError {
  return new AwsError("ResourceNotFoundException", `${arn} is no alarm or dashboard.`);
}
