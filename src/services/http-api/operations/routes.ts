import { putRoute } from "../edits.ts";
import { listed, requireRoute } from "../model.ts";
import { changing, reading } from "./on-api.ts";

export const createRoute = changing<"CreateRoute">((api, fields) => putRoute(api, fields));

export const updateRoute = changing<"UpdateRoute">((api, fields) =>
  putRoute(api, fields, requireRoute(api, fields.RouteId)),
);

export const getRoute = reading<"GetRoute">((api, input) => requireRoute(api, input.RouteId));

export const getRoutes = reading<"GetRoutes">((api, input) => listed(input, api.routes, (one) => one.RouteId));

export const deleteRoute = changing<"DeleteRoute">((api, input) => {
  api.routes.splice(api.routes.indexOf(requireRoute(api, input.RouteId)), 1);
});
