import { entry, without } from "../../../gateway/maps.ts";
import { check, conflict } from "../../../gateway/requests.ts";
import { addMethod, checkMethod, checkParameterNames } from "../edits.ts";
import { requireMethod, requireResource, requireResponse } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

const PATCHABLE: Patchable = {
  authorizationType: "text",
  authorizerId: "text",
  authorizationScopes: "set",
  apiKeyRequired: "boolean",
  operationName: "text",
  requestValidatorId: "text",
  requestParameters: "booleans",
  requestModels: "texts",
};

export const putMethod = changing<"PutMethod">((api, { resourceId, ...fields }) =>
  addMethod(api, requireResource(api, resourceId), fields),
);

export const getMethod = reading<"GetMethod">(requireMethod);

export const updateMethod = changing<"UpdateMethod">((api, input) => {
  const method = requireMethod(api, input);
  applyPatches(method, PATCHABLE, input.patchOperations);
  checkMethod(api, method);
  return method;
});

export const deleteMethod = changing<"DeleteMethod">((api, input) => {
  requireMethod(api, input);
  const resource = requireResource(api, input.resourceId);
  resource.resourceMethods = without(resource.resourceMethods, input.httpMethod);
});

export const putMethodResponse = changing<"PutMethodResponse">((api, input) => {
  const { statusCode, responseParameters, responseModels } = input;
  check(["statusCode", statusCode, { pattern: /^(?:[1-5]\d\d)$/ }]);
  checkParameterNames(responseParameters, /^method\.response\.header\../);
  const method = requireMethod(api, input);
  if (entry(method.methodResponses, statusCode)) throw conflict("Response already exists for this resource");
  const response = { statusCode, responseParameters, responseModels };
  method.methodResponses = { ...method.methodResponses, [statusCode]: response };
  return response;
});

export const getMethodResponse = reading<"GetMethodResponse">((api, input) =>
  requireResponse(requireMethod(api, input).methodResponses, input),
);

export const deleteMethodResponse = changing<"DeleteMethodResponse">((api, input) => {
  const method = requireMethod(api, input);
  requireResponse(method.methodResponses, input);
  method.methodResponses = without(method.methodResponses, input.statusCode);
});
