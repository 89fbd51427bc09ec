// What the requests for roles and for policies have in common.

import { randomBytes } from "node:crypto";
import type { Tag } from "@aws-sdk/client-iam";
import { formatArn } from "../../core/aws/arn.ts";
import { type Constraint, checkConstraints } from "../../core/aws/constraints.ts";
import { decodeToken, toPage } from "../../core/aws/paging.ts";
import { listTags, MAX_TAGS, putTags, tagConstraints } from "../../core/aws/tags.ts";
import type { Input } from "../../core/calls/call.ts";
import type { Reader, Tx } from "../../core/database/types.ts";
import { AwsError } from "../../core/errors.ts";
import { type Entity, type Kind, keyOf } from "./store.ts";

export const NAME_PATTERN = /^(?:[\w+=,.@-]+)$/;

export interface PageRequest {
  Marker?: string | undefined;
  MaxItems?: number | undefined;
}

export interface PageEnd {
  IsTruncated: boolean;
  Marker: string | undefined;
}

export function check(...constraints: Constraint[]): void {
  checkConstraints(constraints, "ValidationError");
}

export function conflict(message: string): AwsError {
  return new AwsError("DeleteConflictException", message);
}

export function limitExceeded(quota: string, limit: number): AwsError {
  return new AwsError("LimitExceededException", `Cannot exceed quota for ${quota}: ${limit}`);
}

/** AWS's own policies are not stored, so any name among them counts as existing. */
export function isAwsPolicy(arn: string): boolean {
  return /^arn:aws[\w-]*:iam::aws:policy\/[!-~]{1,640}$/.test(arn);
}

export function newEntity(
  kind: Kind,
  name: string,
  { Path: path = "/", Description: description }: { Path?: string | undefined; Description?: string | undefined },
  createdMs: number,
): Entity {
  check(
    [`${kind}Name`, name, { min: 1, max: kind === "role" ? 64 : 128, pattern: NAME_PATTERN }],
    ["path", path, { max: 512, pattern: /^(?:\/|\/[!-~]+\/)$/ }],
    ["description", description, { max: 1000 }],
  );
  const id = (kind === "role" ? "AROA" : "ANPA") + randomBytes(9).toString("hex").slice(1).toUpperCase();
  return { name, id, arn: formatArn("iam", "", kind + path + name), path, description, createdMs };
}

/** `fetch` gives, in order, at least `size + 1` of the items whose key is above `after`, if there are so many. */
export async function page<Item>(
  { Marker, MaxItems: size = 100 }: PageRequest,
  keyOf: (item: Item) => string,
  fetch: (after: string, size: number) => Item[] | Promise<Item[]>,
): Promise<[Item[], PageEnd]> {
  check(["maxItems", size, { min: 1, max: 1000 }]);
  const [after] = decodeToken<[string]>(Marker, [""], () => new AwsError("ValidationError", "Invalid Marker."));
  const { items, nextToken } = toPage(await fetch(after, size), size, (item) => [keyOf(item)]);
  return [items, { IsTruncated: nextToken !== undefined, Marker: nextToken }];
}

export function pageOfEntities<Item extends Entity>(
  request: PageRequest,
  fetch: (after: string, size: number) => Item[] | Promise<Item[]>,
): Promise<[Item[], PageEnd]> {
  return page(request, ({ name }) => keyOf(name), fetch);
}

export function pageOfNames(request: PageRequest, names: string[]): Promise<[string[], PageEnd]> {
  return page<string>(request, String, (after) => names.filter((name) => name > after).sort());
}

export async function addTags(tx: Tx, arn: string, tags: Input<Tag>[] = []): Promise<void> {
  const pairs = tags.map(({ Key, Value }) => [Key, Value] as const);
  const tooMany = (): AwsError =>
    new AwsError("LimitExceededException", "The number of tags has reached the maximum limit.");
  check(["tags", tags, { max: MAX_TAGS }]);
  check(...tagConstraints(pairs, "list"));
  await putTags(tx, arn, pairs, tooMany);
}

export async function tagsOf(reader: Reader, arn: string): Promise<Input<Tag>[] | undefined> {
  const tags = await listTags(reader, arn);
  return tags.length > 0 ? tags.map(([Key, Value]) => ({ Key, Value })) : undefined;
}
