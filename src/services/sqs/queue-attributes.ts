// The rules for a queue's settings.

import { parseArn, regionOfArn } from "../../core/aws/arn.ts";
import { AwsError } from "../../core/errors.ts";
import { isDeeperThan, type JsonObject, parseObject } from "../../core/values/json.ts";
import { invalidParameter, invalidValue, quoted } from "./errors.ts";
import { MAX_MESSAGE_BYTES } from "./message-content.ts";
import type { Attributes, Queue, RedrivePolicy } from "./queue.ts";

export const MAX_DELAY_SECONDS = 900;
export const MAX_VISIBILITY_SECONDS = 43_200;
export const MAX_WAIT_SECONDS = 20;
const MAX_POLICY_BYTES = 20_480;
const MAX_POLICY_DEPTH = 16;
const MAX_ALLOWED_SOURCES = 10;

const STANDARD_DEFAULTS: Attributes = {
  VisibilityTimeout: "30",
  MaximumMessageSize: String(MAX_MESSAGE_BYTES),
  MessageRetentionPeriod: "345600",
  DelaySeconds: "0",
  ReceiveMessageWaitTimeSeconds: "0",
  SqsManagedSseEnabled: "true",
};

const FIFO_DEFAULTS: Attributes = {
  FifoQueue: "true",
  ContentBasedDeduplication: "false",
  DeduplicationScope: "queue",
  FifoThroughputLimit: "perQueue",
};

/** Checks a value and gives its stored form. The empty text stands for an attribute that is not set. */
type Rule = (value: string, name: string) => string;

const RULES = new Map<string, Rule>([
  ["VisibilityTimeout", integer(0, MAX_VISIBILITY_SECONDS)],
  ["MaximumMessageSize", integer(1024, MAX_MESSAGE_BYTES)],
  ["MessageRetentionPeriod", integer(60, 1_209_600)],
  ["DelaySeconds", integer(0, MAX_DELAY_SECONDS)],
  ["ReceiveMessageWaitTimeSeconds", integer(0, MAX_WAIT_SECONDS)],
  ["KmsDataKeyReusePeriodSeconds", integer(60, 86_400)],
  ["KmsMasterKeyId", accepting((value) => value.length <= 2048)],
  ["SqsManagedSseEnabled", flag],
  ["FifoQueue", flag],
  ["ContentBasedDeduplication", flag],
  ["DeduplicationScope", oneOf("queue", "messageGroup")],
  ["FifoThroughputLimit", oneOf("perQueue", "perMessageGroupId")],
  ["Policy", optional(accepting((value) => parsePolicy(value) !== undefined))],
  ["RedrivePolicy", optional(redrivePolicy)],
  ["RedriveAllowPolicy", optional(redriveAllowPolicy)],
]);

interface RedriveAllowPolicy {
  redrivePermission: string;
  sourceQueueArns?: string[];
}

/** Whether this type of queue can have the attribute, set or not. */
export function isSetting(name: string, fifo: boolean): boolean {
  return RULES.has(name) && (fifo || !(name in FIFO_DEFAULTS));
}

export function unknownAttribute(name: string): AwsError {
  return new AwsError("InvalidAttributeName", `Unknown Attribute ${quoted(name)}.`);
}

export function defaultAttributes(fifo: boolean): Attributes {
  return fifo ? { ...STANDARD_DEFAULTS, ...FIFO_DEFAULTS } : STANDARD_DEFAULTS;
}

/** The given attributes in their stored form. */
export function parseAttributes(given: Attributes, fifo: boolean): Attributes {
  const parsed: Attributes = {};
  for (const [name, value] of Object.entries(given)) {
    if (!fifo && (name === "DeduplicationScope" || name === "FifoThroughputLimit")) {
      throw new AwsError("InvalidAttributeName", `You can specify the ${name} only when FifoQueue is set to true.`);
    }
    const rule = RULES.get(name);
    if (!rule || !isSetting(name, fifo)) throw unknownAttribute(name);
    parsed[name] = rule(String(value), name);
  }
  if (parsed.FifoQueue === "false") throw invalidAttribute("FifoQueue", "Modifying queue type is not supported.");
  return parsed;
}

/** Applies changes, with what they imply for other attributes. */
export function mergeAttributes(current: Attributes, changes: Attributes): Attributes {
  const merged = { ...current, ...changes };
  if (changes.SqsManagedSseEnabled === "true") {
    if (changes.KmsMasterKeyId) {
      throw invalidParameter(
        "You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE.",
      );
    }
    delete merged.KmsMasterKeyId;
  }
  if (merged.KmsMasterKeyId) {
    merged.SqsManagedSseEnabled = "false";
    merged.KmsDataKeyReusePeriodSeconds ??= "300";
  } else {
    delete merged.KmsDataKeyReusePeriodSeconds;
  }
  if (merged.FifoThroughputLimit === "perMessageGroupId" && merged.DeduplicationScope !== "messageGroup") {
    const reason = "To set FifoThroughputLimit to perMessageGroupId, the DeduplicationScope must be messageGroup.";
    throw invalidAttribute("FifoThroughputLimit", reason);
  }
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== ""));
}

/** Why a queue may not send its dead letters to `target`, if it may not. */
export function deadLetterObjection(arn: string, fifo: boolean, target: Queue | undefined): string | undefined {
  if (!target) return "Dead letter target does not exist.";

  if (regionOfArn(target.arn) !== regionOfArn(arn)) return "Dead-letter target must be in same region as the source.";
  if (target.fifo !== fifo) return "Dead-letter queue must be same type of queue as the source.";
  const policy = target.attributes.RedriveAllowPolicy;
  if (!policy) return undefined;
  const { redrivePermission, sourceQueueArns } = JSON.parse(policy) as RedriveAllowPolicy;
  if (redrivePermission === "allowAll" || sourceQueueArns?.includes(arn)) return undefined;
  return `Queue ${target.arn} does not allow ${arn} to use it as a dead-letter queue.`;
}

function invalidAttribute(name: string, reason?: string): AwsError {
  const message = `Invalid value for the parameter ${name}.${reason ? ` Reason: ${reason}` : ""}`;
  return new AwsError("InvalidAttributeValue", message);
}

function integer(min: number, max: number): Rule {
  return (value, name) => {
    if (!/^\d{1,10}$/.test(value) || Number(value) < min || Number(value) > max) throw invalidAttribute(name);
    return String(Number(value));
  };
}

/** For a value that is stored as it is given. */
function accepting(isValid: (value: string) => boolean): Rule {
  return (value, name) => {
    if (!isValid(value)) throw invalidAttribute(name);
    return value;
  };
}

function oneOf(...choices: string[]): Rule {
  return accepting((value) => choices.includes(value));
}

function flag(value: string, name: string): string {
  return oneOf("true", "false")(value.toLowerCase(), name);
}

function optional(rule: Rule): Rule {
  return (value, name) => value && rule(value, name);
}

function parsePolicy(text: string): JsonObject | undefined {
  const policy = Buffer.byteLength(text) > MAX_POLICY_BYTES ? undefined : parseObject(text);
  return isDeeperThan(MAX_POLICY_DEPTH, policy) ? undefined : policy;
}

function redrivePolicy(value: string, name: string): string {
  const policy = parsePolicy(value);
  if (!policy) throw invalidValue(name, value, "Redrive policy is not a valid JSON map.");
  const { deadLetterTargetArn, maxReceiveCount = 10, ...others } = policy;
  if (typeof deadLetterTargetArn !== "string") {
    throw invalidValue(name, value, "Redrive policy does not contain mandatory attribute: deadLetterTargetArn.");
  }
  if (Object.keys(others).length > 0) {
    throw invalidValue(name, value, "Only following attributes are supported: [deadLetterTargetArn, maxReceiveCount].");
  }
  const given = typeof maxReceiveCount === "object" ? "" : String(maxReceiveCount);
  if (!/^\d{1,4}$/.test(given) || Number(given) < 1 || Number(given) > 1000) {
    const reason = `Invalid value for maxReceiveCount: ${given}, valid values are from 1 to 1000 both inclusive.`;
    throw invalidValue(name, value, reason);
  }
  return JSON.stringify({ deadLetterTargetArn, maxReceiveCount: Number(given) } satisfies RedrivePolicy);
}

function redriveAllowPolicy(value: string, name: string): string {
  const { redrivePermission, sourceQueueArns } = parsePolicy(value) ?? {};
  if (redrivePermission !== "byQueue") {
    if (redrivePermission !== "allowAll" && redrivePermission !== "denyAll") {
      throw invalidValue(name, value, "redrivePermission must be one of allowAll, denyAll and byQueue.");
    }
    if (sourceQueueArns === undefined || sourceQueueArns === null) return JSON.stringify({ redrivePermission });
    throw invalidValue(name, value, "sourceQueueArns can be set only when redrivePermission is byQueue.");
  }
  const arns: unknown[] = Array.isArray(sourceQueueArns) ? sourceQueueArns : [];
  const isQueueArn = (arn: unknown): boolean => typeof arn === "string" && parseArn(arn)?.service === "sqs";
  if (arns.length === 0 || arns.length > MAX_ALLOWED_SOURCES || !arns.every(isQueueArn)) {
    throw invalidValue(name, value, `sourceQueueArns must hold 1 to ${MAX_ALLOWED_SOURCES} queue ARNs.`);
  }
  return JSON.stringify({ redrivePermission, sourceQueueArns });
}
