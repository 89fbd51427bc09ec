import type * as V1 from "@aws-sdk/client-api-gateway";
import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { OutboundClient } from "../../core/outbound/client.ts";
import type { Core } from "../../core/service.ts";
import type { IssuerKeys } from "../../gateway/guards/issuer-keys.ts";
import { entry, findBy, type TextMap } from "../../gateway/maps.ts";
import { type PageRequest, pageOf, pageRequest } from "../../gateway/paging.ts";
import { found } from "../../gateway/requests.ts";
import type { ApiStore } from "../../gateway/store.ts";
import type { YamlReader } from "../../gateway/yaml.ts";
import type { KeyStore } from "./keys/store.ts";
import type { LiveApi } from "./live.ts";

const DEFAULT_PAGE_SIZE = 25;

export interface Resource extends V1.Resource {
  id: string;
  path: string;
}

export interface Stage extends Omit<V1.Stage, "createdDate" | "lastUpdatedDate"> {
  stageName: string;
  createdMs: number;
  updatedMs: number;
}

export type Authorizer = V1.Authorizer & { id: string };
export type Validator = V1.RequestValidator & { id: string };
export type Model = V1.Model & { id: string; name: string };

/** What a deployment freezes. */
export interface Snapshot {
  /** The root comes first. */
  resources: Resource[];
  gatewayResponses: Record<string, V1.GatewayResponse>;
  authorizers?: Authorizer[] | undefined;
  validators?: Validator[] | undefined;
  models?: Model[] | undefined;
  binaryMediaTypes: string[];
  policy?: string | undefined;
  apiKeySource?: string | undefined;
}

export interface RestApi extends Omit<Snapshot, "binaryMediaTypes" | "policy" | "apiKeySource"> {
  id: string;
  region: string;
  createdMs: number;
  settings: Omit<V1.RestApi, "id" | "createdDate" | "tags" | "rootResourceId">;
  tags: TextMap;
  stages: Stage[];
}

export interface RestApiContext {
  core: Core;
  apis: ApiStore<RestApi, Snapshot, LiveApi>;
  keys: KeyStore;
  yaml: YamlReader;
  outbound: OutboundClient;
  issuerKeys: IssuerKeys;
}

export type Serves<Name extends OperationName<"rest-api">> = Implementation<"rest-api", Name, RestApiContext>;

export interface MethodPlace {
  resourceId: string;
  httpMethod: string;
}

export function requireResource({ resources }: RestApi, id: string): Resource {
  return requirePart(resources, "Resource", id);
}

export function requireMethod(api: RestApi, { resourceId, httpMethod }: MethodPlace): V1.Method {
  return found(entry(requireResource(api, resourceId).resourceMethods, httpMethod), "Method");
}

export function requireIntegration(api: RestApi, place: MethodPlace): V1.Integration {
  return found(requireMethod(api, place).methodIntegration, "Integration");
}

export function requireResponse<Response>(
  byStatus: Record<string, Response> | undefined,
  { statusCode }: { statusCode: string },
): Response {
  return found(entry(byStatus, statusCode), "Response status code");
}

export function requireStage({ stages }: RestApi, name: string): Stage {
  return found(findBy(stages, "stageName", name), "stage");
}

export function requirePart<Part extends { id: string }>(parts: Part[] | undefined, kind: string, id: string): Part {
  return found(findBy(parts, "id", id), kind);
}

export function methodsOf({ resources }: RestApi): V1.Method[] {
  return resources.flatMap(({ resourceMethods = {} }) => Object.values(resourceMethods));
}

export interface Paged {
  position?: string | undefined;
  limit?: number | undefined;
}

export interface Listing<Item> {
  items: Item[];
  position: string | undefined;
}

export function pageIn({ position, limit = DEFAULT_PAGE_SIZE }: Paged): PageRequest {
  return pageRequest(position, limit);
}

export function listed<Item extends { id: string }>(input: Paged, all: Item[] = []): Listing<Item> {
  const { items, nextToken } = pageOf(pageIn(input), all, ({ id }) => id);
  return { items, position: nextToken };
}
