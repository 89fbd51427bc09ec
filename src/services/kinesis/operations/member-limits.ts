import type { Limits, MemberLimits } from "../../../core/aws/constraints.ts";
import { MAX_TAG_KEY_LENGTH } from "../../../core/aws/tags.ts";

const TAG_KEY = { min: 1, max: MAX_TAG_KEY_LENGTH };

export const MEMBER_LIMITS: MemberLimits = {
  StreamId: { min: 1, max: 24, pattern: /^(?:[a-z0-9]{20}-[a-z0-9]{3})$/ },
  TagKeys: { each: TAG_KEY },
  ExclusiveStartTagKey: TAG_KEY,
};

// These are checked together with their request's other members, so that one error names them all.
export const STREAM_MODE: Limits = { oneOf: ["PROVISIONED", "ON_DEMAND"] };
export const DISTRIBUTION_STRATEGY: Limits = { oneOf: ["USER_PARTITION_KEY", "AUTO"] };
export const MAX_RECORD_KIB: Limits = { min: 1024, max: 10_240 };
export const WARM_MIBPS: Limits = { min: 0 };
