import { MAX_TAG_KEY_LENGTH, MAX_TAG_VALUE_LENGTH, putTags, type Tag } from "../../../core/aws/tags.ts";
import type { Tx } from "../../../core/database/types.ts";
import { invalidParameter } from "../errors.ts";

export async function addTags(tx: Tx, arn: string, tags: Record<string, string>): Promise<void> {
  const entries = Object.entries(tags);
  if (!entries.every(isValid)) {
    throw invalidParameter(
      `A tag's key must have 1 to ${MAX_TAG_KEY_LENGTH} characters, and its value at most ${MAX_TAG_VALUE_LENGTH}.`,
    );
  }
  await putTags(tx, arn, entries, () => invalidParameter("Number of tags exceeds resource tag limit."));
}

function isValid([key, value]: Tag): boolean {
  const fits = key.length > 0 && key.length <= MAX_TAG_KEY_LENGTH && value.length <= MAX_TAG_VALUE_LENGTH;
  return fits && !`${key}${value}`.includes("\0");
}
