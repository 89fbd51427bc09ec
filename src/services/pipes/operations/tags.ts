import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAGS, putTags, tagConstraints } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Serves } from "../context.ts";
import { invalid, noSuchPipe } from "../errors.ts";
import { type PipeName, pipeArn, requirePipe } from "../pipes.ts";

export const tagResource: Serves<"TagResource"> = async ({ core }, { resourceArn, tags }, call) => {
  checkConstraints(tagConstraints(Object.entries(tags), "map"));
  await core.db.transact(async (tx) => {
    await requirePipe(tx, pipeAt(resourceArn, call), "FOR UPDATE");
    await putTags(tx, resourceArn, Object.entries(tags), () => invalid(`A pipe can have ${MAX_TAGS} tags.`));
  }, call.tx);
};

export const untagResource: Serves<"UntagResource"> = async ({ core }, { resourceArn, tagKeys }, call) => {
  await core.db.transact(async (tx) => {
    await requirePipe(tx, pipeAt(resourceArn, call));
    await deleteTags(tx, resourceArn, tagKeys);
  }, call.tx);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ core }, { resourceArn }, call) => {
  await requirePipe(call.tx ?? core.db, pipeAt(resourceArn, call));
  return { tags: Object.fromEntries(await listTags(call.tx ?? core.db, resourceArn)) };
};

function pipeAt(arn: string, { region }: Call): PipeName {
  const name = { region, name: arn.slice(arn.indexOf("/") + 1) };
  if (pipeArn(name) !== arn) throw noSuchPipe(arn);
  return name;
}
