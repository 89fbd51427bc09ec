import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAG_KEY_LENGTH } from "../../../core/aws/tags.ts";
import type { Reader } from "../../../core/database/types.ts";
import type { Serves } from "../context.ts";
import { readArn } from "../requests/arns.ts";
import { addTags } from "../requests/checks.ts";
import { noResource } from "../requests/errors.ts";
import { findActivity } from "../store/activities.ts";
import { findMachine } from "../store/machines.ts";

async function checkTaggable(reader: Reader, arn: string, region: string): Promise<void> {
  const { type, name, label, rest } = readArn(arn, "resourceArn", region, "stateMachine", "activity");
  const find = type === "activity" ? findActivity : findMachine;
  if (label !== undefined || rest.length > 0 || !(await find(reader, region, name))) throw noResource(arn);
}

export const tagResource: Serves<"TagResource"> = ({ db }, { resourceArn, tags }, call) => {
  return db.transact(async (tx) => {
    await checkTaggable(tx, resourceArn, call.region);
    await addTags(tx, resourceArn, tags);
  }, call.tx);
};

export const untagResource: Serves<"UntagResource"> = ({ db }, { resourceArn, tagKeys }, call) => {
  checkConstraints(tagKeys.map((key, at) => [`tagKeys.${at + 1}.member`, key, { min: 1, max: MAX_TAG_KEY_LENGTH }]));
  return db.transact(async (tx) => {
    await checkTaggable(tx, resourceArn, call.region);
    await deleteTags(tx, resourceArn, tagKeys);
  }, call.tx);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ db }, { resourceArn }, { region, tx }) => {
  await checkTaggable(tx ?? db, resourceArn, region);
  return { tags: (await listTags(tx ?? db, resourceArn)).map(([key, value]) => ({ key, value })) };
};
