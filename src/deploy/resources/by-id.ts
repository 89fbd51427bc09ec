// Ready-made members for the types that have no name, and are found by the ID that their service gave them.
import type { Operation, Service } from "../cloud.ts";
import { dig, type Properties, textOf } from "../values.ts";
import { physical, type ResourceType } from "./type.ts";

/** A `read` for a resource whose attributes never change. `idMember` is where the operation takes its ID. */
export function readById<S extends Service>(
  service: S,
  operation: Operation<S>,
  idMember: string,
): ResourceType["read"] {
  return async (deployed, { cloud }) => {
    await cloud.call(service, operation, { [idMember]: deployed.id });
    return deployed;
  };
}

type Operations = Pick<ResourceType, "attributes" | "create" | "read" | "delete">;

/** The operations of a part of an API, which AWS names alike: `CreateAuthorizer`, `GetAuthorizer`, `AuthorizerId`. */
export function partOf(
  service: "rest-api" | "http-api",
  kind: string,
  inputOf = (given: Properties) => given,
): Operations {
  const idName = `${kind}Id`;
  const named = (verb: string) => `${verb}${kind}` as Operation<"rest-api"> & Operation<"http-api">;
  return {
    attributes: idName,
    async create(properties, { cloud }) {
      const made = await cloud.call(service, named("Create"), inputOf(properties));
      const id = textOf(dig(made, idName) ?? dig(made, "id"));
      return physical(id, { [idName]: id });
    },
    async read(deployed, { cloud }) {
      await cloud.call(service, named("Get"), { ...deployed.properties, [idName]: deployed.id });
      return deployed;
    },
    delete: ({ id, properties }, { cloud }) => cloud.call(service, named("Delete"), { ...properties, [idName]: id }),
  };
}
