// A template's values are untyped. These read them leniently; the SDK's schemas check them on the way out.

import { createHash } from "node:crypto";
import { memberAt } from "../core/aws/member-path.ts";
import { isObject } from "../core/values/json.ts";
import { sortedBy } from "../core/values/lists.ts";

export type Properties = Record<string, unknown>;

export function recordOf(value: unknown): Properties {
  return isObject(value) ? value : {};
}

/** CloudFormation takes a single value wherever it takes a list. */
export function listOf(value: unknown): unknown[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function isTrue(value: unknown): boolean {
  return textOf(value).toLowerCase() === "true";
}

/** The value at a path of keys. Inherited members, such as `constructor`, do not count. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return memberAt(value, keys);
}

/** CloudFormation capitalises the names that API Gateway does not. */
export function lowerFirst(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}

export function words(text = ""): string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** The named members that are set. `names` is separated by spaces. */
export function pick(properties: Properties, names: string): Properties {
  return Object.fromEntries(
    words(names).flatMap((name) => (properties[name] == null ? [] : [[name, properties[name]]])),
  );
}

export function without(properties: Properties, names: string): Properties {
  const unwanted = words(names);
  return Object.fromEntries(Object.entries(properties).filter(([name]) => !unwanted.includes(name)));
}

/** A key with nothing after it counts as left out. */
export function withoutNulls(properties: Properties): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([, value]) => value != null));
}

export function mapValues<T>(record: Properties, convert: (value: unknown, key: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value, key)]));
}

/** Templates write many of the APIs' maps as lists, with the key and the value in two members of each item. */
export function mapOf(list: unknown, keyMember: string, valueMember: string): Properties {
  return Object.fromEntries(listOf(list).map((item) => [dig(item, keyMember), dig(item, valueMember)]));
}

/** Converts each item of a list, or each value of a map. */
export function mapMembers(node: object, convert: (member: unknown, key: string | number) => unknown): object {
  return Array.isArray(node) ? node.map(convert) : mapValues(node as Properties, convert);
}

/** The same for values that differ only in the order of keys, or as 30 differs from "30". */
export function fingerprint(value: unknown): string {
  const canonical = JSON.stringify(value ?? null, (_key, member: unknown) => {
    if (isObject(member)) return Object.fromEntries(sortedBy(Object.entries(member), ([key]) => key));
    return typeof member === "number" || typeof member === "boolean" ? String(member) : member;
  });
  return createHash("sha256").update(canonical).digest("hex");
}

export function differs(a: unknown, b: unknown): boolean {
  return fingerprint(a) !== fingerprint(b);
}
