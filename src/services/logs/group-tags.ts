import { MAX_TAG_KEY_LENGTH, MAX_TAG_VALUE_LENGTH, MAX_TAGS, putTags, TAG_TEXT } from "../../core/aws/tags.ts";
import type { Tx } from "../../core/database/types.ts";
import { AwsError } from "../../core/errors.ts";
import { checkParameters, invalidParameter } from "./errors.ts";

export async function addTags(tx: Tx, arn: string, tags: Record<string, string>): Promise<void> {
  checkParameters(["tags", tags, { max: MAX_TAGS }]);
  for (const [key, value] of Object.entries(tags)) {
    checkParameters(
      ["tags.key", key, { min: 1, max: MAX_TAG_KEY_LENGTH, pattern: TAG_TEXT }],
      ["tags.value", value, { max: MAX_TAG_VALUE_LENGTH, pattern: TAG_TEXT }],
    );
    if (key.startsWith("aws:")) throw invalidParameter("Tag keys that start with aws: are reserved.");
  }
  await putTags(
    tx,
    arn,
    Object.entries(tags),
    () => new AwsError("TooManyTagsException", `A resource can have no more than ${MAX_TAGS} tags.`),
  );
}
