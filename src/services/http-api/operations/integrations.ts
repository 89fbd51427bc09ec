import { conflict } from "../../../gateway/requests.ts";
import { putIntegration } from "../edits.ts";
import { listed, requireIntegration, targetOf } from "../model.ts";
import { changing, reading } from "./on-api.ts";

export const createIntegration = changing<"CreateIntegration">((api, fields) => putIntegration(api, fields));

export const updateIntegration = changing<"UpdateIntegration">((api, fields) =>
  putIntegration(api, fields, requireIntegration(api, fields.IntegrationId)),
);

export const getIntegration = reading<"GetIntegration">((api, input) => requireIntegration(api, input.IntegrationId));

export const getIntegrations = reading<"GetIntegrations">((api, input) =>
  listed(input, api.integrations, (one) => one.IntegrationId),
);

export const deleteIntegration = changing<"DeleteIntegration">((api, input) => {
  const integration = requireIntegration(api, input.IntegrationId);
  const users = api.routes.filter(({ Target }) => Target === targetOf(integration)).map(({ RouteId }) => RouteId);
  if (users.length > 0)
    throw conflict(
      `Cannot delete Integration because it is referenced by the following Routes with Ids: [${users.join(", ")}]`,
    );
  api.integrations.splice(api.integrations.indexOf(integration), 1);
});
