// The server refuses an API that has one feature which it lacks. These take such features out beforehand, by name.

import { resolve } from "node:path";
import { parseArn } from "../../core/aws/arn.ts";
import { isObject } from "../../core/values/json.ts";
import { kindOfScheme, requirementsOf, schemesOf } from "../../gateway/security.ts";
import { unservedUri } from "../../gateway/unserved.ts";
// biome-ignore lint/style/noRestrictedImports: the catalog only names the public APIs
import { APIS } from "../../services/catalog.ts";
import { parseText } from "../template/parse.ts";
import { dig, mapValues, type Properties, recordOf, textOf, without } from "../values.ts";
import { type PrepareContext, Skip, type SkipPart, type SkippedIn } from "./type.ts";

const INTEGRATION = "x-amazon-apigateway-integration";
const AUTH = "x-amazon-apigateway-auth";
// Leaving the route out would not do: its requests would fall to a broader one, which may be open.
const CLOSED = "Millrace cannot enforce it, so the route takes only signed requests, as with AWS_IAM.";

/** For a stage, whose access log settings are in `property`. */
export function withServedAccessLog(properties: Properties, property: string, skipPart: SkipPart): Properties {
  const service = parseArn(textOf(dig(properties, property, "DestinationArn")))?.service ?? "logs";
  if (service === "logs") return properties;
  skipPart(property, `Millrace does not send logs to ${service}.`);
  return without(properties, property);
}

/**
 * Reports an integration that cannot be served, and gives the URI of the HTTP proxy that stands in for it and answers
 * 501. The integration may be in any of its three spellings.
 */
export function standInUri(
  integration: unknown,
  part: string,
  skipPart: SkipPart,
  skippedIn?: SkippedIn,
): string | undefined {
  const reason = whyUnserved(recordOf(integration), skippedIn?.(integration));
  if (reason) skipPart(part, reason);
  return reason && unservedUri(`This route was skipped when its stack was deployed. ${reason}`);
}

function whyUnserved(integration: Properties, lacking: string | undefined): string | undefined {
  const setting = (name: RegExp): string => textOf(Object.entries(integration).find(([key]) => name.test(key))?.[1]);
  if (/^VPC_LINK$/i.test(setting(/^connectionType$/i))) return "Millrace does not serve VPC links.";
  if (lacking) return `It needs ${lacking}, which is skipped.`;
  const subtype = setting(/^integrationSubtype$/i);
  if (/^AppConfig-/.test(subtype)) return `Millrace does not serve ${subtype}.`;
  const service = /:(?:[\w.-]+\.|sync-)?([\w-]+):(?:path|action)\//.exec(setting(/uri$/i))?.[1];
  return !service || APIS.some(({ signingName }) => signingName === service)
    ? undefined
    : `Millrace does not serve ${service}.`;
}

/** For a definition in `Body`, before its references are resolved and again after. */
export function withServedIntegrations(properties: Properties, skipPart: SkipPart, skippedIn?: SkippedIn): Properties {
  return withOperations(properties, (operation, route) => {
    const uri = standInUri(operation[INTEGRATION], route, skipPart, skippedIn);
    const standIn = { type: "http_proxy", httpMethod: "ANY", payloadFormatVersion: "1.0", uri };
    return uri ? { ...operation, [INTEGRATION]: standIn } : operation;
  });
}

/** Leaves an API's definition in `Body`. */
export function withServedBody(
  { BodyS3Location: location, ...properties }: Properties,
  context: PrepareContext,
  { hasKeys }: { hasKeys: boolean },
): Properties {
  const Body = location === undefined ? properties.Body : readBody(location, context);
  if (!isObject(Body)) return properties;
  const { skipPart } = context;
  const isEnforced = (name: string): boolean => {
    const kind = kindOfScheme(dig(schemesOf(Body), name));
    return kind === "key" ? hasKeys : kind !== undefined;
  };
  return withOperations(withServedIntegrations({ ...properties, Body }, skipPart), (operation, route) => {
    const [unknown] = requirementsOf(Body, operation).find(([name]) => !isEnforced(name)) ?? [];
    if (unknown === undefined) return operation;
    skipPart(`the security scheme ${unknown} of ${route}`, CLOSED);
    return { ...operation, security: [], [AUTH]: { type: "AWS_IAM" } };
  });
}

function withOperations(
  properties: Properties,
  change: (operation: Properties, route: string) => Properties,
): Properties {
  const { Body } = properties;
  if (!isObject(Body) || !isObject(Body.paths)) return properties;
  const paths = mapValues(Body.paths, (item, path) =>
    isObject(item)
      ? mapValues(item, (operation, method) =>
          isObject(operation) && /^(?:[a-z]+|x-amazon-apigateway-any-method)$/i.test(method)
            ? change(operation, `${method.replace(/^x-.*/, "any").toUpperCase()} ${path}`)
            : operation,
        )
      : item,
  );
  return { ...properties, Body: { ...Body, paths } };
}

function readBody(location: unknown, { resource, inputs }: PrepareContext): unknown {
  if (typeof location !== "string") throw new Skip("Its definition is in S3. Name a local file instead.");
  const file = resolve(resource.folder, location);
  return parseText(inputs.readText(file), file);
}
