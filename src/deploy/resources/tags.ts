import { isObject } from "../../core/values/json.ts";
import type { Cloud, Operation, Service } from "../cloud.ts";
import { dig, listOf, mapValues, type Properties, textOf } from "../values.ts";

const USUAL = { add: "TagResource", remove: "UntagResource", idMember: "ResourceArn" } as const;

interface TagCalls<S extends Service> {
  add: Operation<S>;
  remove: Operation<S>;
  idMember: string;
  takesList?: true;
  /** What else both operations need. */
  more?: Properties;
}

const CALLS = {
  dynamodb: { ...USUAL, takesList: true },
  events: { ...USUAL, takesList: true },
  firehose: {
    add: "TagDeliveryStream",
    remove: "UntagDeliveryStream",
    idMember: "DeliveryStreamName",
    takesList: true,
  },
  "http-api": USUAL,
  iam: { add: "TagRole", remove: "UntagRole", idMember: "RoleName", takesList: true },
  kinesis: USUAL,
  kms: { ...USUAL, idMember: "KeyId", takesList: true },
  lambda: { ...USUAL, idMember: "Resource" },
  logs: USUAL,
  metrics: { ...USUAL, takesList: true },
  pipes: USUAL,
  "rest-api": USUAL,
  scheduler: { ...USUAL, takesList: true },
  "secrets-manager": { ...USUAL, idMember: "SecretId", takesList: true },
  ssm: {
    add: "AddTagsToResource",
    remove: "RemoveTagsFromResource",
    idMember: "ResourceId",
    takesList: true,
    more: { ResourceType: "Parameter" },
  },
  "step-functions": { ...USUAL, takesList: true },
  sns: { ...USUAL, takesList: true },
  sqs: { add: "TagQueue", remove: "UntagQueue", idMember: "QueueUrl" },
} satisfies { [S in Service]?: TagCalls<S> };

type Tagging = keyof typeof CALLS;

/** A service, and what its tag operations know the resource by. */
export type TagTarget<S extends Tagging = Tagging> = [service: S, id: string | undefined];

/** API Gateway knows what it tags by an ARN without an account. */
export function gatewayTarget(service: "http-api" | "rest-api", path: string, { region }: Cloud): TagTarget {
  return [service, `arn:aws:apigateway:${region}::/${path}`];
}

export async function syncTags<S extends Tagging>(
  cloud: Cloud,
  [service, id]: TagTarget<S>,
  properties: Properties,
  previous: Properties,
): Promise<void> {
  const { add, remove, idMember, takesList, more } = CALLS[service] as TagCalls<S>;
  const [wanted, had] = [tagsOf(properties), tagsOf(previous)];
  const TagKeys = Object.keys(had).filter((key) => !Object.hasOwn(wanted, key));
  const changed = Object.entries(wanted).filter(([key, value]) => dig(had, key) !== value);
  const [keyMember, valueMember] = service === "kms" ? ["TagKey", "TagValue"] : ["Key", "Value"];
  const Tags = takesList
    ? changed.map(([key, value]) => ({ [keyMember]: key, [valueMember]: value }))
    : Object.fromEntries(changed);
  if (TagKeys.length > 0) await cloud.call(service, remove, { ...more, [idMember]: id, TagKeys });
  if (changed.length > 0) await cloud.call(service, add, { ...more, [idMember]: id, Tags });
}

/** Types write their tags either as a map or as a list of `Key` and `Value`. */
function tagsOf({ Tags }: Properties): Record<string, string> {
  if (isObject(Tags)) return mapValues(Tags, textOf);
  return Object.fromEntries(listOf(Tags).map((tag) => [textOf(dig(tag, "Key")), textOf(dig(tag, "Value"))]));
}
