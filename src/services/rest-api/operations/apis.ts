import type * as V1 from "@aws-sdk/client-api-gateway";
import type { Call } from "../../../core/calls/call.ts";
import { entry, without } from "../../../gateway/maps.ts";
import { readDefinition } from "../../../gateway/openapi.ts";
import { check, found, newId, unsupported } from "../../../gateway/requests.ts";
import { withTags } from "../../../gateway/tags.ts";
import { checkSettings, setGatewayResponse } from "../edits.ts";
import { applyDefinition } from "../import.ts";
import { pageIn, type RestApi, type RestApiContext, type Serves } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

const PATCHABLE: Patchable = {
  name: "text",
  description: "text",
  version: "text",
  policy: "text",
  apiKeySource: "text",
  binaryMediaTypes: "set",
  minimumCompressionSize: "number",
  disableExecuteApiEndpoint: "boolean",
  endpointConfiguration: { types: "set", ipAddressType: "text" },
};

export const createRestApi: Serves<"CreateRestApi"> = (context, { tags, cloneFrom, ...settings }, call) => {
  if (cloneFrom) throw unsupported("cloneFrom");
  return create(context, call, (api) => {
    api.settings = { ...api.settings, ...settings };
    api.tags = withTags({}, tags);
    checkSettings(api);
  });
};

export const importRestApi: Serves<"ImportRestApi"> = async (context, input, call) => {
  const definition = await readDefinition(context, new TextDecoder().decode(input.body), call);
  return create(context, call, (api) => applyDefinition(api, definition, "overwrite", input.parameters));
};

export const putRestApi: Serves<"PutRestApi"> = async (context, input, call) => {
  const { restApiId, body, parameters, mode = "merge" } = input;
  check(["mode", mode, { oneOf: ["merge", "overwrite"] }]);
  const definition = await readDefinition(context, new TextDecoder().decode(body), call);
  return context.apis.change(restApiId, call, (api) => {
    applyDefinition(api, definition, mode, parameters);
    return describe(api);
  });
};

export const getRestApi = reading<"GetRestApi">(describe);

export const getRestApis: Serves<"GetRestApis"> = async ({ apis }, input, call) => {
  const { items, nextToken } = await apis.list(pageIn(input), call);
  return { items: items.map(describe), position: nextToken };
};

export const updateRestApi = changing<"UpdateRestApi">((api, input) => {
  applyPatches(api.settings, PATCHABLE, input.patchOperations);
  checkSettings(api);
  return describe(api);
});

export const deleteRestApi: Serves<"DeleteRestApi"> = ({ apis }, input, call) => {
  return apis.delete(input.restApiId, call);
};

export const putGatewayResponse = changing<"PutGatewayResponse">(setGatewayResponse);

export const getGatewayResponse = reading<"GetGatewayResponse">(
  (api, { responseType }) => entry(api.gatewayResponses, responseType) ?? { responseType, defaultResponse: true },
);

export const getGatewayResponses = reading<"GetGatewayResponses">((api) => ({
  items: Object.values(api.gatewayResponses),
}));

export const deleteGatewayResponse = changing<"DeleteGatewayResponse">((api, { responseType }) => {
  found(entry(api.gatewayResponses, responseType), "Gateway Response");
  api.gatewayResponses = without(api.gatewayResponses, responseType);
});

async function create({ core, apis }: RestApiContext, call: Call, fill: (api: RestApi) => void): Promise<V1.RestApi> {
  const api: RestApi = {
    id: newId(10),
    region: call.region,
    createdMs: core.clock.nowMs(),
    settings: { apiKeySource: "HEADER", endpointConfiguration: { types: ["EDGE"] }, disableExecuteApiEndpoint: false },
    tags: {},
    resources: [{ id: newId(10), path: "/" }],
    gatewayResponses: {},
    stages: [],
  };
  fill(api);
  await core.db.transact((tx) => apis.insert(tx, api), call.tx);
  return describe(api);
}

function describe({ id, settings, tags, createdMs, resources }: RestApi): V1.RestApi {
  return {
    ...settings,
    id,
    tags,
    createdDate: new Date(createdMs),
    rootResourceId: resources[0]?.id,
    apiStatus: "AVAILABLE",
  };
}
