import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints, constraintError } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { checkProvisionedVersions } from "../concurrency/rules.ts";
import { pageByQualifier } from "../configuration/listing.ts";
import { changeFunction, refOf, requireFunction } from "../configuration/lookup.ts";
import { memberViolation } from "../configuration/settings.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { aliasNotFound, checkRevision, conflict, functionNotFound, invalidParameter, notFound } from "../errors.ts";
import { type Alias, dropQualifier, LATEST, type LambdaFunction, versionsOfAlias } from "../model.ts";
import { type FunctionKey, functionArn, isVersionNumber, whole } from "../names.ts";

const ALIAS_NAME = whole("(?!^[0-9]+$)([a-zA-Z0-9-_]+)");
const VERSION = whole(String.raw`(\$LATEST(\.PUBLISHED)?|[0-9]+)`);

export const createAlias: Serves<"CreateAlias"> = (context, input, call) => {
  const routing = checkedRouting(input);
  const ref = refOf(input, call);
  const create = async (fn: LambdaFunction, tx: Tx): Promise<Sdk.AliasConfiguration> => {
    const alias = {
      version: input.FunctionVersion,
      routing,
      description: input.Description ?? "",
      revisionId: randomUUID(),
    };
    await checkVersions(context, tx, fn, alias);
    if (fn.aliases.has(input.Name)) throw conflict(`Alias already exists: ${functionArn(fn, input.Name)}`);
    fn.aliases.set(input.Name, alias);
    return describe(fn, input.Name, alias);
  };
  return changeFunction(context, ref, call, create, () => functionNotFound(functionArn(ref, input.FunctionVersion)));
};

export const updateAlias: Serves<"UpdateAlias"> = (context, input, call) => {
  const routing = checkedRouting(input);
  return changeFunction(context, refOf(input, call), call, async (fn, tx) => {
    const current = fn.aliases.get(input.Name);
    if (!current) throw notFound(`Alias not found: ${functionArn(fn, input.Name)}`);
    checkRevision(input.RevisionId, [current.revisionId], "GetFunction/GetAlias");
    const alias: Alias = {
      version: input.FunctionVersion ?? current.version,
      routing: input.RoutingConfig ? routing : current.routing,
      description: input.Description ?? current.description,
      revisionId: randomUUID(),
    };
    await checkVersions(context, tx, fn, alias);
    fn.aliases.set(input.Name, alias);
    const provisioned = fn.provisioned.get(input.Name);
    if (provisioned) {
      checkProvisionedVersions(fn, input.Name);
      provisioned.revisionId = randomUUID();
    }
    return describe(fn, input.Name, alias);
  });
};

export const getAlias: Serves<"GetAlias"> = async ({ functions }, input, call) => {
  checkMembers(input);
  const ref = refOf(input, call);
  const alias = (await functions.find(ref, call.tx))?.aliases.get(input.Name);
  if (!alias) throw aliasNotFound(functionArn(ref, input.Name));
  return describe(ref, input.Name, alias);
};

export const listAliases: Serves<"ListAliases"> = async ({ functions }, input, call) => {
  checkMembers(input);
  const fn = await requireFunction(functions, refOf(input, call), call.tx);
  const wanted = input.FunctionVersion;
  const matching = [...fn.aliases].filter(
    ([, alias]) => wanted === undefined || versionsOfAlias(alias).includes(wanted),
  );
  const { items, nextToken } = pageByQualifier(matching, input);
  return { Aliases: items.map(([name, alias]) => describe(fn, name, alias)), NextMarker: nextToken };
};

export const deleteAlias: Serves<"DeleteAlias"> = (context, input, call) => {
  checkMembers(input);
  return changeFunction(context, refOf(input, call), call, async (fn, tx) => {
    if (!fn.aliases.has(input.Name)) return;
    dropQualifier(fn, input.Name);
    await context.functions.deleteUrl(tx, fn, input.Name);
  });
};

function describe(fn: FunctionKey, name: string, alias: Alias): Sdk.AliasConfiguration {
  return {
    AliasArn: functionArn(fn, name),
    Name: name,
    FunctionVersion: alias.version,
    Description: alias.description,
    RoutingConfig: alias.routing && { AdditionalVersionWeights: { [alias.routing.version]: alias.routing.weight } },
    RevisionId: alias.revisionId,
  };
}

function checkMembers(input: Partial<Sdk.UpdateAliasRequest>): void {
  checkConstraints([
    ["name", input.Name, { min: 1, max: 128, pattern: ALIAS_NAME }],
    ["functionVersion", input.FunctionVersion, { min: 1, max: 1024, pattern: VERSION }],
    ["description", input.Description, { max: 256 }],
  ]);
}

function checkedRouting(input: Input<Sdk.UpdateAliasRequest>): Alias["routing"] {
  checkMembers(input);
  const weights = Object.entries(input.RoutingConfig?.AdditionalVersionWeights ?? {});
  const refuse = (rule: string): never => {
    const shown = weights.map(
      ([version, weight]) => `${version}=${Number.isInteger(weight) ? weight.toFixed(1) : weight}`,
    );
    throw constraintError([memberViolation("routingConfig.additionalVersionWeights", `{${shown.join(", ")}}`, rule)]);
  };
  if (!weights.every(([version]) => isVersionNumber(version))) {
    refuse(
      "Map keys must satisfy constraint: [Member must have length less than or equal to 1024, Member must have length greater than or equal to 1, Member must satisfy regular expression pattern: [0-9]+]",
    );
  }
  if (!weights.every(([, weight]) => weight >= 0 && weight <= 1)) {
    refuse(
      "Map value must satisfy constraint: [Member must have value less than or equal to 1.0, Member must have value greater than or equal to 0.0, Member must not be null]",
    );
  }
  if (weights.length > 1)
    throw invalidParameter("Number of items in AdditionalVersionWeights cannot be greater than 1");
  return weights.map(([version, weight]) => ({ version, weight }))[0];
}

async function checkVersions({ functions }: LambdaContext, tx: Tx, fn: LambdaFunction, alias: Alias): Promise<void> {
  if (alias.routing && alias.version === LATEST) {
    throw invalidParameter("$LATEST is not supported for an alias pointing to more than 1 version");
  }
  if (alias.routing?.version === alias.version) {
    throw invalidParameter(
      `Invalid function version ${alias.version}. Function version ${alias.version} is already included in routing configuration.`,
    );
  }
  const roles = new Set<string | undefined>();
  const deadLetterTargets = new Set<string | undefined>();
  for (const version of versionsOfAlias(alias)) {
    const found = await functions.findVersion(fn, version, tx);
    if (!found) throw functionNotFound(functionArn(fn, version));
    roles.add(found.settings.Role);
    deadLetterTargets.add(found.settings.DeadLetterConfig?.TargetArn);
  }
  if (roles.size > 1) throw invalidParameter("Specified versions must be associated with the same execution role");
  if (deadLetterTargets.size > 1) {
    throw invalidParameter("Specified versions must have the same dead letter configuration");
  }
}
