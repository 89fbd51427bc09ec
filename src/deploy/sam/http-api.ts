import { isObject } from "../../core/values/json.ts";
import { ref } from "../template/intrinsics.ts";
import { checkKeys } from "../template/location.ts";
import { dig, isTrue, lowerFirst, type Properties, pick, recordOf, textOf, words } from "../values.ts";
import type { ApiEvent, ExpandApi } from "./expansion.ts";
import { routeKeyOf, withAuth } from "./openapi.ts";

const CORS = "x-amazon-apigateway-cors";
const CORS_SETTINGS = "AllowCredentials AllowHeaders AllowMethods AllowOrigins ExposeHeaders MaxAge";

export const expandHttpApi: ExpandApi = (api, definition, expansion, events) => {
  const { properties, logicalId } = api;
  const { StageName = "$default", Name } = properties;
  const Tags = properties.DefinitionUri ? undefined : { ...recordOf(properties.Tags), "httpapi:createdBy": "SAM" };
  const cors = httpCors(properties.CorsConfiguration);
  expansion.replace(api, "AWS::ApiGatewayV2::Api", {
    ...pick(properties, "Description DisableExecuteApiEndpoint"),
    Tags,
    Body: {
      ...withAuth(definition, api),
      ...(Name !== undefined && { info: { ...recordOf(definition.info), title: Name } }),
      ...(cors && { [CORS]: { ...recordOf(definition[CORS]), ...cors } }),
    },
  });
  const suffix = StageName === "$default" ? "ApiGatewayDefault" : textOf(StageName).replace(/[^A-Za-z0-9]/g, "");
  const stage = expansion.add(api, `${suffix}Stage`, "AWS::ApiGatewayV2::Stage", {
    ...pick(properties, "AccessLogSettings DefaultRouteSettings StageVariables"),
    Tags,
    RouteSettings: routeSettings(recordOf(properties.RouteSettings), events),
    ApiId: ref(logicalId),
    StageName,
    AutoDeploy: true,
  });
  expansion.shorthands.set(`${logicalId}.Stage`, stage).set(`${logicalId}Stage`, stage);
};

/** What a route's event says wins over what the API says of the route. */
function routeSettings(ofApi: Properties, events: readonly ApiEvent[]): Properties {
  const ofEvents = events
    .filter(({ properties }) => properties.RouteSettings)
    .map((event) => {
      const key = routeKeyOf(event);
      return [key, { ...recordOf(dig(ofApi, key)), ...recordOf(event.properties.RouteSettings) }];
    });
  return { ...ofApi, ...Object.fromEntries(ofEvents) };
}

function httpCors(configuration: unknown): Properties | undefined {
  if (!isObject(configuration)) return isTrue(configuration) ? { allowOrigins: ["*"] } : undefined;
  checkKeys(configuration, words(CORS_SETTINGS), "CorsConfiguration");
  return Object.fromEntries(Object.entries(configuration).map(([key, value]) => [lowerFirst(key), value]));
}
