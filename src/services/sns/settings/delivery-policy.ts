// How deliveries over HTTP are retried, paced and labelled.
import { SECOND_MS } from "../../../core/time/clock.ts";
import { isObject, type JsonObject } from "../../../core/values/json.ts";
import { sum } from "../../../core/values/lists.ts";
import { type Attributes, SettingError } from "./attributes.ts";

const MAX_RETRIES = 100;
const MAX_TOTAL_DELAY_SECONDS = 3600;
const CONTENT_TYPE =
  /^(?:text\/(?:css|csv|html|plain|xml)|application\/(?:atom\+xml|json|octet-stream|soap\+xml|x-www-form-urlencoded|xhtml\+xml|xml))(?:; ?charset=UTF-8)?$/i;

/** The delay at `step` of `steps` between the two targets. AWS publishes the curves' shapes, but no formulas. */
const CURVES = {
  linear: (min, max, step, steps) => min + ((max - min) * step) / steps,
  arithmetic: (min, max, step, steps) => min + ((max - min) * step * (step + 1)) / (steps * (steps + 1)),
  geometric: (min, max, step, steps) => min * (max / min) ** (step / steps),
  exponential: (min, max, step, steps) => min + ((max - min) * (2 ** step - 1)) / (2 ** steps - 1),
} satisfies Record<string, (min: number, max: number, step: number, steps: number) => number>;

export type RetryPolicy = typeof DEFAULT_RETRIES;

export interface DeliveryPolicy {
  healthyRetryPolicy: RetryPolicy;
  throttlePolicy: { maxReceivesPerSecond?: number } | null;
  requestPolicy: { headerContentType: string };
}

type Parts = { [Name in keyof DeliveryPolicy]?: Partial<DeliveryPolicy[Name]> | undefined };

const DEFAULT_RETRIES = {
  minDelayTarget: 20,
  maxDelayTarget: 20,
  numRetries: 3,
  numMaxDelayRetries: 0,
  numNoDelayRetries: 0,
  numMinDelayRetries: 0,
  backoffFunction: "linear",
};

/** Checks a topic's policy, and gives it as AWS stores it. */
export function normalizeTopicPolicy(policy: JsonObject): string {
  const http = sectionOf(policy, "http");
  checkKeys(policy, ["http"]);
  const { disableSubscriptionOverrides = false, ...defaults } = http ?? {};
  checkKeys(defaults, [
    "defaultHealthyRetryPolicy",
    "defaultSicklyRetryPolicy",
    "defaultThrottlePolicy",
    "defaultRequestPolicy",
  ]);
  if (typeof disableSubscriptionOverrides !== "boolean")
    throw refused("disableSubscriptionOverrides must be true or false");
  return JSON.stringify(topicForm(checked(topicParts(defaults)), disableSubscriptionOverrides));
}

export function normalizeSubscriptionPolicy(policy: JsonObject): string {
  checkKeys(policy, ["healthyRetryPolicy", "sicklyRetryPolicy", "throttlePolicy", "requestPolicy", "guaranteed"]);
  return JSON.stringify(subscriptionForm(checked(subscriptionParts(policy))));
}

export function effectivePolicy(topic: Attributes, subscription: Attributes): DeliveryPolicy {
  const http = httpSectionOf(topic);
  const defaults = topicParts(http);
  const own = http.disableSubscriptionOverrides
    ? {}
    : subscriptionParts(JSON.parse(subscription.DeliveryPolicy ?? "{}"));
  return {
    healthyRetryPolicy: { ...DEFAULT_RETRIES, ...(own.healthyRetryPolicy ?? defaults.healthyRetryPolicy) },
    throttlePolicy: own.throttlePolicy ?? defaults.throttlePolicy ?? null,
    requestPolicy: { headerContentType: "text/plain; charset=UTF-8", ...(own.requestPolicy ?? defaults.requestPolicy) },
  };
}

export function describeTopicPolicy(topic: Attributes): string {
  const locked = httpSectionOf(topic).disableSubscriptionOverrides === true;
  return JSON.stringify(topicForm(effectivePolicy(topic, {}), locked));
}

export function describeSubscriptionPolicy(topic: Attributes, subscription: Attributes): string {
  return JSON.stringify(subscriptionForm(effectivePolicy(topic, subscription)));
}

/** The wait before each retry. */
export function retryDelaysMs(policy: RetryPolicy): number[] {
  const { minDelayTarget: min, maxDelayTarget: max } = policy;
  const { numNoDelayRetries, numMinDelayRetries, numMaxDelayRetries } = policy;
  const backoffCount = policy.numRetries - numNoDelayRetries - numMinDelayRetries - numMaxDelayRetries;
  const curve = CURVES[policy.backoffFunction.toLowerCase() as keyof typeof CURVES];
  return [
    ...Array<number>(numNoDelayRetries).fill(0),
    ...Array<number>(numMinDelayRetries).fill(min),
    ...Array.from({ length: backoffCount }, (_, step) => curve(min, max, step, Math.max(1, backoffCount - 1))),
    ...Array<number>(numMaxDelayRetries).fill(max),
  ].map((seconds) => Math.round(seconds * SECOND_MS));
}

function httpSectionOf(topic: Attributes): JsonObject {
  return sectionOf(JSON.parse(topic.DeliveryPolicy ?? "{}"), "http") ?? {};
}

function topicParts(http: JsonObject): Parts {
  return {
    healthyRetryPolicy: sectionOf(http, "defaultHealthyRetryPolicy"),
    throttlePolicy: sectionOf(http, "defaultThrottlePolicy"),
    requestPolicy: sectionOf(http, "defaultRequestPolicy"),
  };
}

function subscriptionParts(policy: JsonObject): Parts {
  return {
    healthyRetryPolicy: sectionOf(policy, "healthyRetryPolicy"),
    throttlePolicy: sectionOf(policy, "throttlePolicy"),
    requestPolicy: sectionOf(policy, "requestPolicy"),
  };
}

function topicForm(parts: Parts, disableSubscriptionOverrides: boolean): JsonObject {
  return {
    http: {
      defaultHealthyRetryPolicy: parts.healthyRetryPolicy,
      disableSubscriptionOverrides,
      defaultThrottlePolicy: parts.throttlePolicy ?? undefined,
      defaultRequestPolicy: parts.requestPolicy,
    },
  };
}

function subscriptionForm({ healthyRetryPolicy, throttlePolicy, requestPolicy }: Parts): JsonObject {
  return {
    healthyRetryPolicy: healthyRetryPolicy ?? null,
    sicklyRetryPolicy: null,
    throttlePolicy: throttlePolicy ?? null,
    requestPolicy: requestPolicy ?? null,
    guaranteed: false,
  };
}

/** A null stands for the default, as a section and inside one. */
function sectionOf(policy: JsonObject, name: string): JsonObject | undefined {
  const section = policy[name];
  if (section === undefined || section === null) return undefined;
  if (!isObject(section)) throw refused(`${name} must be an object`);
  return Object.fromEntries(Object.entries(section).filter(([, value]) => value !== null));
}

function checked(parts: Parts): Parts {
  checkKeys(parts.healthyRetryPolicy ?? {}, Object.keys(DEFAULT_RETRIES));
  checkKeys(parts.throttlePolicy ?? {}, ["maxReceivesPerSecond"]);
  checkKeys(parts.requestPolicy ?? {}, ["headerContentType"]);
  checkRetries({ ...DEFAULT_RETRIES, ...parts.healthyRetryPolicy });
  checkRange("maxReceivesPerSecond", parts.throttlePolicy?.maxReceivesPerSecond ?? 1, 1, 2 ** 31 - 1);
  const contentType: unknown = parts.requestPolicy?.headerContentType ?? "text/plain";
  if (typeof contentType !== "string" || !CONTENT_TYPE.test(contentType))
    throw refused("headerContentType is not supported");
  return parts;
}

function checkRetries(policy: RetryPolicy): void {
  checkRange("maxDelayTarget", policy.maxDelayTarget, 1, MAX_TOTAL_DELAY_SECONDS);
  checkRange("minDelayTarget", policy.minDelayTarget, 1, policy.maxDelayTarget);
  checkRange("numRetries", policy.numRetries, 0, MAX_RETRIES);
  let retriesLeft = policy.numRetries;
  for (const phase of ["numNoDelayRetries", "numMinDelayRetries", "numMaxDelayRetries"] as const) {
    checkRange(phase, policy[phase], 0, retriesLeft);
    retriesLeft -= policy[phase];
  }
  if (typeof policy.backoffFunction !== "string" || !Object.hasOwn(CURVES, policy.backoffFunction.toLowerCase())) {
    throw refused(`backoffFunction must be one of ${Object.keys(CURVES).join(", ")}`);
  }
  if (sum(retryDelaysMs(policy)) > MAX_TOTAL_DELAY_SECONDS * SECOND_MS) {
    throw refused(`Total retry time must be at most ${MAX_TOTAL_DELAY_SECONDS} seconds`);
  }
}

function checkRange(name: string, value: number, min: number, max: number): void {
  if (!Number.isInteger(value) || value < min || value > max)
    throw refused(`${name} must be an integer from ${min} to ${max}`);
}

function checkKeys(section: object, known: readonly string[]): void {
  const unknown = Object.keys(section).find((key) => !known.includes(key));
  if (unknown !== undefined) throw refused(`Unexpected JSON member: ${unknown}`);
}

function refused(reason: string): SettingError {
  return new SettingError(`DeliveryPolicy: ${reason}`);
}
