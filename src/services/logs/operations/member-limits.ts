import type { MemberLimits } from "../../../core/aws/constraints.ts";
import { MAX_TAG_KEY_LENGTH, MAX_TAGS, TAG_TEXT } from "../../../core/aws/tags.ts";
import { STREAM_NAME } from "../names.ts";

const NOT_EMPTY = { min: 1 };
const TAG_KEY = { min: 1, max: MAX_TAG_KEY_LENGTH, pattern: TAG_TEXT };

export const MEMBER_LIMITS: MemberLimits = {
  accountIdentifiers: { max: 20, each: { pattern: /^(?:\d{12})$/ } },
  expectedRevisionId: NOT_EMPTY,
  filterNamePrefix: STREAM_NAME,
  logEventMessages: { each: NOT_EMPTY },
  logGroupClass: { oneOf: ["STANDARD", "INFREQUENT_ACCESS", "DELIVERY"] },
  logGroupTags: { min: 1, max: 5 },
  logStreamNamePrefixes: { each: STREAM_NAME },
  logStreamNames: { each: STREAM_NAME },
  roleArn: NOT_EMPTY,
  sequenceToken: NOT_EMPTY,
  tagKeys: { max: MAX_TAGS, each: TAG_KEY },
  // A map, except in UntagLogGroup.
  tags: { min: 1, each: TAG_KEY },
};
