import { conflict } from "../../../gateway/requests.ts";
import { putAuthorizer } from "../authorizers.ts";
import { listed, requireAuthorizer, requireStage } from "../model.ts";
import { changing, reading } from "./on-api.ts";

export const createAuthorizer = changing<"CreateAuthorizer">((api, fields) => putAuthorizer(api, fields));

export const updateAuthorizer = changing<"UpdateAuthorizer">((api, fields) =>
  putAuthorizer(api, fields, requireAuthorizer(api, fields.AuthorizerId)),
);

export const getAuthorizer = reading<"GetAuthorizer">((api, input) => requireAuthorizer(api, input.AuthorizerId));

export const getAuthorizers = reading<"GetAuthorizers">((api, input) =>
  listed(input, api.authorizers, (one) => one.AuthorizerId),
);

export const deleteAuthorizer = changing<"DeleteAuthorizer">((api, input) => {
  const authorizer = requireAuthorizer(api, input.AuthorizerId);
  const user = api.routes.find(({ AuthorizerId }) => AuthorizerId === input.AuthorizerId);
  if (user) throw conflict(`Cannot delete authorizer '${authorizer.Name}', is referenced in route: ${user.RouteKey}`);
  api.authorizers = api.authorizers?.filter((one) => one !== authorizer);
});

/** Any change of an API makes every node forget its authorizers' answers. */
export const resetAuthorizersCache = changing<"ResetAuthorizersCache">((api, input) => {
  requireStage(api, input.StageName);
});
