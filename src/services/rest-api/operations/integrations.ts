import { without } from "../../../gateway/maps.ts";
import { setIntegration, setIntegrationResponse } from "../edits.ts";
import { requireIntegration, requireMethod, requireResource, requireResponse } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

const PATCHABLE: Patchable = {
  uri: "text",
  httpMethod: "text",
  credentials: "text",
  timeoutInMillis: "number",
  passthroughBehavior: "text",
  contentHandling: "text",
  responseTransferMode: "text",
  cacheNamespace: "text",
  cacheKeyParameters: "set",
  requestParameters: "texts",
  requestTemplates: "texts",
};
const RESPONSE_PATCHABLE: Patchable = {
  selectionPattern: "text",
  contentHandling: "text",
  responseParameters: "texts",
  responseTemplates: "texts",
};

export const putIntegration = changing<"PutIntegration">((api, input) => {
  const { resourceId, integrationHttpMethod: httpMethod, ...fields } = input;
  return setIntegration(requireResource(api, resourceId), requireMethod(api, input), { ...fields, httpMethod });
});

export const getIntegration = reading<"GetIntegration">(requireIntegration);

export const updateIntegration = changing<"UpdateIntegration">((api, input) => {
  const integration = requireIntegration(api, input);
  // 0.1.0 stored these without a method.
  if (integration.type === "AWS_PROXY") integration.httpMethod ??= "POST";
  applyPatches(integration, PATCHABLE, input.patchOperations);
  return setIntegration(requireResource(api, input.resourceId), requireMethod(api, input), integration);
});

export const deleteIntegration = changing<"DeleteIntegration">((api, input) => {
  requireIntegration(api, input);
  requireMethod(api, input).methodIntegration = undefined;
});

export const putIntegrationResponse = changing<"PutIntegrationResponse">(
  (api, { resourceId, httpMethod, ...response }) =>
    setIntegrationResponse(requireIntegration(api, { resourceId, httpMethod }), response),
);

export const getIntegrationResponse = reading<"GetIntegrationResponse">((api, input) =>
  requireResponse(requireIntegration(api, input).integrationResponses, input),
);

export const updateIntegrationResponse = changing<"UpdateIntegrationResponse">((api, input) => {
  const integration = requireIntegration(api, input);
  const response = requireResponse(integration.integrationResponses, input);
  applyPatches(response, RESPONSE_PATCHABLE, input.patchOperations);
  return setIntegrationResponse(integration, { ...response, statusCode: input.statusCode });
});

export const deleteIntegrationResponse = changing<"DeleteIntegrationResponse">((api, input) => {
  const integration = requireIntegration(api, input);
  requireResponse(integration.integrationResponses, input);
  integration.integrationResponses = without(integration.integrationResponses, input.statusCode);
});
