import { checkConstraints } from "../../core/aws/constraints.ts";
import { MAX_TAGS, putTags, type Tag, tagConstraints } from "../../core/aws/tags.ts";
import type { Tx } from "../../core/database/types.ts";
import { AwsError } from "../../core/errors.ts";
import { invalidParameter } from "./errors.ts";

export const TAG_TEXT = /^[\p{L}\p{M}\p{Z}\p{N}_.:/=+@-]*$/u;

export function readTags(given: readonly { Key: string; Value: string }[]): Tag[] {
  if (given.length > MAX_TAGS) throw tooManyTags();
  const tags = given.map(({ Key, Value }): Tag => [Key, Value]);
  checkConstraints(tagConstraints(tags, "list"), "ValidationError");
  if (new Set(given.map(({ Key }) => Key)).size < given.length)
    throw invalidParameter("Duplicated keys are not allowed.");
  if (!given.every(({ Key, Value }) => TAG_TEXT.test(Key + Value))) {
    throw invalidParameter("Tags Reason: The given tag(s) contain invalid characters");
  }
  return tags;
}

export async function addTags(tx: Tx, arn: string, tags: readonly Tag[]): Promise<void> {
  if (tags.length > 0) await putTags(tx, arn, tags, tooManyTags);
}

function tooManyTags(): AwsError {
  return new AwsError("TagLimitExceededException", "Could not complete request: tag quota of per resource exceeded");
}
