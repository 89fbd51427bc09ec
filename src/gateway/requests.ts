// What the management requests of both kinds of API have in common.
import { randomInt } from "node:crypto";
import { ACCOUNT_ID } from "../core/aws/arn.ts";
import { type Constraint, checkConstraints } from "../core/aws/constraints.ts";
import { AwsError, asUnserved } from "../core/errors.ts";

/** As an integration's credentials, this stands for whoever signed the request. */
export const SIGNER = "arn:aws:iam::*:user/*";

export function isRole(credentials: unknown): credentials is string {
  return typeof credentials === "string" && credentials !== "" && credentials !== SIGNER;
}

export function newId(length: number): string {
  return Array.from({ length }, () => randomInt(36).toString(36)).join("");
}

export function badRequest(message: string): AwsError {
  return new AwsError("BadRequestException", message);
}

export function conflict(message: string): AwsError {
  return new AwsError("ConflictException", message);
}

export function check(...constraints: Constraint[]): void {
  checkConstraints(constraints, "BadRequestException");
}

export function unsupported(what: string): AwsError {
  return asUnserved(badRequest(`Millrace does not support ${what}.`));
}

export function found<Item>(item: Item | undefined, kind: string, id?: string): Item {
  if (item !== undefined) return item;
  const shownId = id === undefined ? "" : ` ${kind === "API" ? `${ACCOUNT_ID}:` : ""}${id}`;
  throw new AwsError("NotFoundException", `Invalid ${kind} identifier specified${shownId}`);
}

export function checkQuota(items: readonly unknown[], limit: number, what: string): void {
  if (items.length > limit) throw conflict(`Maximum number of ${what} for this API has been reached (${limit}).`);
}
