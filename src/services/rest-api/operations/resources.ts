import type * as V1 from "@aws-sdk/client-api-gateway";
import { pageOf } from "../../../gateway/paging.ts";
import { badRequest } from "../../../gateway/requests.ts";
import { addResource } from "../edits.ts";
import { pageIn, type Resource, requireResource } from "../model.ts";
import { changing, reading } from "./on-api.ts";

export const createResource = changing<"CreateResource">((api, input) =>
  addResource(api, requireResource(api, input.parentId), input.pathPart),
);

export const getResource = reading<"GetResource">((api, input) =>
  describe(requireResource(api, input.resourceId), input.embed),
);

export const getResources = reading<"GetResources">((api, input) => {
  const { items, nextToken } = pageOf(pageIn(input), api.resources, ({ path }) => path);
  return { items: items.map((resource) => describe(resource, input.embed)), position: nextToken };
});

export const deleteResource = changing<"DeleteResource">((api, input) => {
  const { path, parentId } = requireResource(api, input.resourceId);
  if (!parentId) throw badRequest("The root resource cannot be deleted");
  api.resources = api.resources.filter((resource) => !`${resource.path}/`.startsWith(`${path}/`));
});

/** Methods are only named, unless they are asked for. */
function describe(resource: Resource, embed: string[] | undefined): V1.Resource {
  if (!resource.resourceMethods || embed?.includes("methods")) return resource;
  return {
    ...resource,
    resourceMethods: Object.fromEntries(Object.keys(resource.resourceMethods).map((name) => [name, {}])),
  };
}
