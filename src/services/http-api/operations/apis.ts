import type * as V2 from "@aws-sdk/client-apigatewayv2";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { type Definition, readDefinition } from "../../../gateway/openapi.ts";
import { badRequest, check, newId } from "../../../gateway/requests.ts";
import { withTags } from "../../../gateway/tags.ts";
import { checkCors } from "../cors.ts";
import { putIntegration, putRoute } from "../edits.ts";
import { applyDefinition } from "../import.ts";
import { DEFAULT, type HttpApi, type HttpApiContext, pageIn, type Serves, targetOf } from "../model.ts";
import { URL_PREFIX, WEBSOCKET_PREFIX } from "../schema.ts";
import { changeApi, changing, reading } from "./on-api.ts";

const ROUTE_SELECTION = "$request.method $request.path";

type Settings = Omit<V2.UpdateApiRequest, "ApiId">;

export const createApi: Serves<"CreateApi"> = (context, input, call) => {
  check(["protocolType", input.ProtocolType, { oneOf: ["HTTP", "WEBSOCKET"] }]);
  return create(context, call, (api, tx) => {
    api.isWebSocket = input.ProtocolType === "WEBSOCKET";
    // Now, so that the API's functions trust it from their first start.
    if (api.isWebSocket) context.certificate.installAfter(tx);
    applySettings(api, input);
    api.Tags = withTags({}, input.Tags);
    if (!input.Target) return;
    quickCreate(api, input);
    const { createdMs } = api;
    api.stages.push({ StageName: DEFAULT, AutoDeploy: true, ApiGatewayManaged: true, createdMs, updatedMs: createdMs });
  });
};

export const importApi: Serves<"ImportApi"> = async (context, input, call) => {
  const definition = await read(context, input, call);
  if (!definition.info.name) throw badRequest("Invalid OpenAPI input: info.title is missing.");
  return create(context, call, (api) => applyDefinition(api, definition, input.Basepath));
};

export const reimportApi: Serves<"ReimportApi"> = async (context, input, call) => {
  const definition = await read(context, input, call);
  return changeApi(context, input.ApiId, call, (api) => {
    if (api.isWebSocket) throw badRequest("A WebSocket API cannot be imported.");
    applyDefinition(api, definition, input.Basepath);
    return describe(api, call);
  });
};

export const getApi = reading<"GetApi">((api, _input, _context, call) => describe(api, call));

export const getApis: Serves<"GetApis"> = async ({ apis }, input, call) => {
  const { items, nextToken } = await apis.list(pageIn(input), call);
  return { Items: items.map((api) => describe(api, call)), NextToken: nextToken };
};

export const updateApi = changing<"UpdateApi">((api, input, _context, call) => {
  applySettings(api, input);
  if (input.Target || input.RouteKey) quickCreate(api, input);
  return describe(api, call);
});

export const deleteCorsConfiguration = changing<"DeleteCorsConfiguration">(({ settings }) => {
  settings.CorsConfiguration = undefined;
});

export const deleteApi: Serves<"DeleteApi"> = ({ apis }, input, call) => {
  return apis.delete(input.ApiId, call);
};

function read(
  context: HttpApiContext,
  { Body, Basepath }: Input<V2.ImportApiRequest>,
  call: Call,
): Promise<Definition> {
  check(["basepath", Basepath, { oneOf: ["ignore", "prepend", "split"] }]);
  return readDefinition(context, Body, call);
}

function create(context: HttpApiContext, call: Call, fill: (api: HttpApi, tx: Tx) => void): Promise<V2.Api> {
  const { core, apis } = context;
  const id = newId(10);
  return core.db.transact(async (tx) => {
    const settings = { Name: "", DisableExecuteApiEndpoint: false, IpAddressType: "ipv4" } as const;
    await apis.insert(tx, {
      id,
      region: call.region,
      createdMs: core.clock.nowMs(),
      settings,
      Tags: {},
      routes: [],
      integrations: [],
      stages: [],
    });
    return changeApi(context, id, { ...call, tx }, (api) => {
      fill(api, tx);
      return describe(api, call);
    });
  }, call.tx);
}

function applySettings(api: HttpApi, input: Settings): void {
  check(
    ["name", input.Name, { min: 1, max: 128 }],
    ["description", input.Description, { max: 1024 }],
    ["version", input.Version, { max: 64 }],
    ["ipAddressType", input.IpAddressType, { oneOf: ["ipv4", "dualstack"] }],
  );
  const merged = { ...api.settings, ...input };
  const { RouteSelectionExpression, ApiKeySelectionExpression } = merged;
  if (api.isWebSocket) {
    if (!/^.{0,128}\$\{?request\.body\b.{0,128}$/.test(RouteSelectionExpression ?? ""))
      throw badRequest("A WebSocket API needs a route selection expression, such as $request.body.action.");
    if (input.CorsConfiguration || input.Target) throw badRequest("CORS and quick create are only for HTTP APIs.");
  } else if ((RouteSelectionExpression?.replace(/[{}]/g, "") ?? ROUTE_SELECTION) !== ROUTE_SELECTION) {
    throw badRequest(`The route selection expression of an HTTP API must be ${ROUTE_SELECTION}.`);
  }
  checkCors(input.CorsConfiguration);
  const { Name, Description, Version, CorsConfiguration, DisableExecuteApiEndpoint, IpAddressType } = merged;
  api.settings = { Name, Description, Version, CorsConfiguration, DisableExecuteApiEndpoint, IpAddressType };
  if (api.isWebSocket) api.settings = { ...api.settings, RouteSelectionExpression, ApiKeySelectionExpression };
}

function quickCreate(api: HttpApi, { Target, RouteKey, CredentialsArn }: Settings): void {
  const before = api.integrations.find(({ ApiGatewayManaged }) => ApiGatewayManaged);
  const route = api.routes.find(({ ApiGatewayManaged }) => ApiGatewayManaged);
  const uri = Target ?? before?.IntegrationUri;
  const isUrl = /^https?:/i.test(uri ?? "");
  const functionFormat = before?.IntegrationType === "AWS_PROXY" ? before.PayloadFormatVersion : "2.0";
  const fields: V2.Integration = {
    ApiGatewayManaged: true,
    IntegrationType: isUrl ? "HTTP_PROXY" : "AWS_PROXY",
    IntegrationMethod: "ANY",
    IntegrationUri: uri,
    PayloadFormatVersion: isUrl ? "1.0" : functionFormat,
    CredentialsArn: CredentialsArn ?? before?.CredentialsArn,
  };
  const target = targetOf(putIntegration(api, fields, before));
  putRoute(api, { ApiGatewayManaged: true, RouteKey: RouteKey ?? route?.RouteKey ?? DEFAULT, Target: target }, route);
}

function describe({ id, createdMs, settings, Tags, isWebSocket }: HttpApi, { origin }: Call): V2.Api {
  return {
    ...settings,
    Name: settings.Name,
    ApiId: id,
    ApiEndpoint: isWebSocket ? origin.replace(/^http/, "ws") + WEBSOCKET_PREFIX + id : origin + URL_PREFIX + id,
    ProtocolType: isWebSocket ? "WEBSOCKET" : "HTTP",
    RouteSelectionExpression: settings.RouteSelectionExpression ?? ROUTE_SELECTION,
    ApiKeySelectionExpression: settings.ApiKeySelectionExpression ?? "$request.header.x-api-key",
    CreatedDate: new Date(createdMs),
    Tags,
  };
}
