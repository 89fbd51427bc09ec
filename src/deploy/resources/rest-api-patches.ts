// REST APIs and their stages change by patch operations, which these make from a template's properties.
import { differs, dig, listOf, lowerFirst, type Properties, recordOf, textOf } from "../values.ts";
import { removedItems, removedKeys } from "./changes.ts";

const METHOD_SETTING_PATHS = {
  DataTraceEnabled: "logging/dataTrace",
  LoggingLevel: "logging/loglevel",
  MetricsEnabled: "metrics/enabled",
  ThrottlingBurstLimit: "throttling/burstLimit",
  ThrottlingRateLimit: "throttling/rateLimit",
};

export const remove = (path: string): Properties => ({ op: "remove", path });
export const replace = (path: string, value: unknown): Properties => ({ op: "replace", path, value });

export function apiPatches(properties: Properties, previous: Properties): Properties[] {
  const mediaTypes = (op: string, from: Properties, to: Properties): Properties[] =>
    removedItems(from.BinaryMediaTypes, to.BinaryMediaTypes, textOf).map((type) => ({
      op,
      path: `/binaryMediaTypes/${textOf(type).replaceAll("~", "~0").replaceAll("/", "~1")}`,
    }));
  return [
    ...replacements(properties, previous, { Name: "", Description: "", DisableExecuteApiEndpoint: false }),
    ...mediaTypes("remove", previous, properties),
    ...mediaTypes("add", properties, previous),
  ];
}

/** The settings that say who may call an API. A policy in its definition has come with the import. */
export function accessPatches(properties: Properties, previous: Properties): Properties[] {
  const policyOf = ({ Policy, Body }: Properties): unknown => Policy ?? dig(Body, "x-amazon-apigateway-policy");
  const typeOf = (given: Properties): unknown =>
    listOf(dig(given, "EndpointConfiguration", "Types") ?? dig(given, "Parameters", "endpointConfigurationTypes"))[0] ??
    "EDGE";
  const keySourceOf = ({ ApiKeySourceType, Body }: Properties): unknown =>
    ApiKeySourceType ?? dig(Body, "x-amazon-apigateway-api-key-source");
  const [policy, type, keySource] = [policyOf(properties), typeOf(properties), keySourceOf(properties)];
  return [
    ...((keySource ?? keySourceOf(previous))
      ? [replace("/apiKeySource", textOf(keySource ?? "HEADER").toUpperCase())]
      : []),
    ...((policy ?? policyOf(previous)) ? [replace("/policy", textOf(policy))] : []),
    ...(type === typeOf(previous) ? [] : [replace("/endpointConfiguration/types/0", type)]),
  ];
}

export function stagePatches(properties: Properties, previous: Properties): Properties[] {
  const { AccessLogSetting: accessLog, Variables } = properties;
  const methodPath = (setting: unknown): string =>
    `${dig(setting, "ResourcePath") ?? "/*"}/${dig(setting, "HttpMethod") ?? "*"}`;
  const methodPatches = (setting: unknown): Properties[] =>
    Object.entries(METHOD_SETTING_PATHS)
      .filter(([name]) => dig(setting, name) != null)
      .map(([name, path]) => replace(`${methodPath(setting)}/${path}`, dig(setting, name)));
  return [
    ...replacements(properties, previous, { DeploymentId: "", Description: "", TracingEnabled: false }),
    ...removedKeys(previous.Variables, Variables).map((name) => remove(`/variables/${name}`)),
    ...Object.entries(recordOf(Variables)).map(([name, value]) => replace(`/variables/${name}`, value)),
    ...listOf(previous.MethodSettings).map(methodPath).map(remove),
    ...listOf(properties.MethodSettings).flatMap(methodPatches),
    ...(accessLog
      ? [
          replace("/accessLogSettings/destinationArn", dig(accessLog, "DestinationArn")),
          replace("/accessLogSettings/format", dig(accessLog, "Format")),
        ]
      : [remove("/accessLogSettings")]),
  ];
}

/** For those of the properties in `defaults` that changed. */
export function replacements(properties: Properties, previous: Properties, defaults: Properties): Properties[] {
  return Object.entries(defaults)
    .filter(([name]) => differs(properties[name], previous[name]))
    .map(([name, value]) => replace(`/${lowerFirst(name)}`, properties[name] ?? value));
}
