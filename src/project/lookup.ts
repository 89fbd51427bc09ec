// Finds deployed resources by the logical IDs that users know them by.
import { MillraceError } from "../core/errors.ts";
import type { ClientConfig } from "../server/client-settings.ts";
import { readStacks } from "./engine-client.ts";

export function withoutCdkHash(logicalId: string): string {
  return logicalId.replace(/[0-9A-F]{8}$/, "");
}

/** `name` is a logical ID or `Stack.LogicalId`. The hash that the CDK adds to an ID may be left out. */
export function matchByLogicalId<T extends { logicalId: string; type: string }>(
  name: string,
  stacks: readonly { name: string; resources: T[] }[],
  fits: (type: string) => boolean,
): T | undefined {
  const all = stacks
    .flatMap((stack) => stack.resources.map((resource) => ({ resource, label: `${stack.name}.${resource.logicalId}` })))
    .filter(({ resource }) => fits(resource.type));
  const named = (shorten: (label: string) => string): typeof all =>
    all.filter(({ label }) => shorten(label) === name || shorten(label).endsWith(`.${name}`));
  const exact = named((label) => label);
  const matches = exact.length > 0 ? exact : named(withoutCdkHash);
  if (matches.length <= 1) return matches[0]?.resource;
  throw new MillraceError("AMBIGUOUS_NAME", `${name} could mean ${matches.map(({ label }) => label).join(" or ")}.`);
}

/** What Lambda calls a function that a user named by its logical ID, name or ARN, with or without a qualifier. */
export async function functionNameOf(server: ClientConfig, given: string): Promise<string> {
  const [logicalId = "", ...qualifier] = given.split(":");
  const deployed = matchByLogicalId(logicalId, await readStacks(server), (type) => type === "AWS::Lambda::Function");
  return [deployed?.id ?? logicalId, ...qualifier].join(":");
}
