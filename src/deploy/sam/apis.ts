// SAM's two kinds of API. As on AWS, each becomes an OpenAPI definition with its events written into it.

import { isObject } from "../../core/values/json.ts";
import { locate, located, TemplateError } from "../template/location.ts";
import type { Resource } from "../template/stack.ts";
import { dig, type Properties, pick, recordOf, textOf } from "../values.ts";
import { withSchemes } from "./authorizers.ts";
import type { ApiEvent, Expansion } from "./expansion.ts";
import { expandHttpApi } from "./http-api.ts";
import { hasRoute, routeKeyOf, withEvents } from "./openapi.ts";
import { expandRestApi } from "./rest-api.ts";
import { checkDefaultAuthorizer } from "./security.ts";

const KINDS = {
  Api: {
    implicitId: "ServerlessRestApi",
    idProperty: "RestApiId",
    plainType: "AWS::ApiGateway::RestApi",
    expand: expandRestApi,
  },
  HttpApi: {
    implicitId: "ServerlessHttpApi",
    idProperty: "ApiId",
    plainType: "AWS::ApiGatewayV2::Api",
    expand: expandHttpApi,
  },
};

export function expandApis(declared: readonly Resource[], expansion: Expansion): void {
  const apis = new Map(declared.map((api) => [api.logicalId, { api, events: [] as ApiEvent[] }]));
  for (const event of expansion.apiEvents) {
    const { implicitId, idProperty, plainType } = KINDS[event.kind];
    const named = event.properties[idProperty];
    const logicalId = named === undefined ? implicitId : textOf(dig(named, "Ref") ?? named);
    if (logicalId === implicitId && !apis.has(logicalId)) {
      apis.set(logicalId, { api: implicitApi(event, expansion), events: [] });
    }
    const entry = apis.get(logicalId);
    const plain = expansion.resources.find((one) => one.logicalId === logicalId && one.type === plainType);
    if (plain) plain.warnings = [...(plain.warnings ?? []), addsNoRoute(event)];
    else if (entry?.api.type === `AWS::Serverless::${event.kind}`) entry.events.push(event);
    else {
      const reason = `${idProperty} must refer to an AWS::Serverless::${event.kind} in this template.`;
      throw new TemplateError(locate(event.properties, idProperty), reason);
    }
  }
  for (const { api: written, events } of apis.values()) {
    const { expand } = KINDS[written.type === "AWS::Serverless::Api" ? "Api" : "HttpApi"];
    const api = declared.includes(written) ? written : withEventSettings(events, written);
    checkDefaultAuthorizer(api);
    const { DefinitionUri = "" } = api.properties;
    if (typeof DefinitionUri !== "string" || DefinitionUri.startsWith("s3://")) {
      expand({ ...api, skipReason: "Its definition is in S3. Name a local file instead." }, {}, expansion, events);
      continue;
    }
    const routed = withEvents(definitionOf(api, expansion), api, events, expansion);
    const definition = withSchemes(routed, api, expansion.context.region);
    const unrouted = events.filter((event) => !hasRoute(definition, event));
    const warnings = [...(api.warnings ?? []), ...unrouted.map(addsNoRoute)];
    expand({ ...api, warnings }, definition, expansion, events);
    skipDomain(api, expansion);
  }
}

export function skipDomain(api: Resource, expansion: Expansion): void {
  if (!api.properties.Domain) return;
  const skipReason = "Millrace does not serve custom domains. Use the API's own URL.";
  const domain = expansion.add(api, "DomainName", "AWS::ApiGateway::DomainName", {}, { skipReason });
  expansion.shorthands.set(`${api.logicalId}.DomainName`, domain).set(`${api.logicalId}.DomainNameV2`, domain);
}

function implicitApi({ kind, source }: ApiEvent, { context }: Expansion): Resource {
  return {
    ...source,
    logicalId: KINDS[kind].implicitId,
    type: `AWS::Serverless::${kind}`,
    properties: { ...recordOf(context.globals[kind]), ...(kind === "Api" && { StageName: "Prod" }) },
    metadata: {},
    dependsOn: [],
    warnings: [],
  };
}

/** An implicit API is retained if any of its functions is, and has the tags that they pass on. */
function withEventSettings(events: readonly ApiEvent[], api: Resource): Resource {
  const Tags = Object.assign({}, api.properties.Tags, ...events.map(({ tags }) => tags));
  return {
    ...api,
    properties: Object.keys(Tags).length > 0 ? { ...api.properties, Tags, PropagateTags: true } : api.properties,
    retainOnDelete: events.some(({ source }) => source.retainOnDelete),
    retainOnReplace: events.some(({ source }) => source.retainOnReplace),
  };
}

function addsNoRoute(event: ApiEvent): string {
  return `The event ${event.source.logicalId} adds no route, as SAM leaves this API's definition alone. Define ${routeKeyOf(event)} there.`;
}

function definitionOf({ properties, location }: Resource, { context }: Expansion): Properties {
  const { DefinitionBody, DefinitionUri } = properties;
  const at = locate(properties, "DefinitionUri") ?? location;
  const inlineOnly = Object.keys(pick(properties, "Auth Cors CorsConfiguration DefinitionBody GatewayResponses"))[0];
  if (DefinitionUri !== undefined && inlineOnly) {
    throw new TemplateError(
      at,
      `SAM takes no ${inlineOnly} beside a DefinitionUri. Put the definition in DefinitionBody, with AWS::Include.`,
    );
  }
  const written =
    DefinitionUri === undefined ? DefinitionBody : located(at, () => context.include(textOf(DefinitionUri)));
  return isObject(written) ? written : { openapi: "3.0.1", info: { title: context.stackName, version: "1.0" } };
}
