import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, MAX_TAGS, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import type { Serves } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { changeSecret } from "../secrets.ts";

export const tagResource: Serves<"TagResource"> = async (core, { SecretId, Tags }, call) => {
  const tags = Tags.map(({ Key = "", Value = "" }): Tag => [Key, Value]);
  checkConstraints(tagConstraints(tags, "list"));
  await changeSecret(core, SecretId, call, ({ arn }, tx) =>
    putTags(tx, arn, tags, () => invalidParameter(`A secret can have at most ${MAX_TAGS} tags.`)),
  );
};

export const untagResource: Serves<"UntagResource"> = async (core, { SecretId, TagKeys }, call) => {
  await changeSecret(core, SecretId, call, ({ arn }, tx) => deleteTags(tx, arn, TagKeys));
};
