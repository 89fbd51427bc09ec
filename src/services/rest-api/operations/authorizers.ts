import { conflict } from "../../../gateway/requests.ts";
import { addAuthorizer, checkAuthorizer } from "../authorizers.ts";
import { listed, methodsOf, requirePart, requireStage } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

const PATCHABLE: Patchable = {
  name: "text",
  type: "text",
  authType: "text",
  authorizerUri: "text",
  authorizerCredentials: "text",
  authorizerResultTtlInSeconds: "number",
  identitySource: "text",
  identityValidationExpression: "text",
  providerARNs: "set",
};

export const createAuthorizer = changing<"CreateAuthorizer">(addAuthorizer);

export const getAuthorizer = reading<"GetAuthorizer">((api, input) =>
  requirePart(api.authorizers, "Authorizer", input.authorizerId),
);

export const getAuthorizers = reading<"GetAuthorizers">((api, input) => listed(input, api.authorizers));

export const updateAuthorizer = changing<"UpdateAuthorizer">((api, input) => {
  const authorizer = requirePart(api.authorizers, "Authorizer", input.authorizerId);
  applyPatches(authorizer, PATCHABLE, input.patchOperations);
  checkAuthorizer(authorizer);
  return authorizer;
});

export const deleteAuthorizer = changing<"DeleteAuthorizer">((api, input) => {
  const authorizer = requirePart(api.authorizers, "Authorizer", input.authorizerId);
  if (methodsOf(api).some(({ authorizerId }) => authorizerId === authorizer.id))
    throw conflict(`Cannot delete authorizer '${authorizer.name}', is referenced in a method`);
  api.authorizers = api.authorizers?.filter((one) => one !== authorizer);
});

/** Any change of an API makes every node forget its authorizers' answers. */
export const flushStageAuthorizersCache = changing<"FlushStageAuthorizersCache">((api, input) => {
  requireStage(api, input.stageName);
});
