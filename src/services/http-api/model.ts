import type * as V2 from "@aws-sdk/client-apigatewayv2";
import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Input } from "../../core/calls/call.ts";
import type { OutboundClient } from "../../core/outbound/client.ts";
import type { Core } from "../../core/service.ts";
import type { IssuerKeys } from "../../gateway/guards/issuer-keys.ts";
import type { CustomIntegration } from "../../gateway/integrations/custom.ts";
import { findBy, type TextMap } from "../../gateway/maps.ts";
import { type PageRequest, pageOf, pageRequest } from "../../gateway/paging.ts";
import { badRequest, found } from "../../gateway/requests.ts";
import type { ApiStore } from "../../gateway/store.ts";
import type { YamlReader } from "../../gateway/yaml.ts";
import type { LiveApi } from "./live.ts";
import type { LocalCertificate } from "./websocket/certificate.ts";
import type { Switchboard } from "./websocket/switchboard.ts";

export const DEFAULT = "$default";

export type Route = Input<V2.Route> & { RouteId: string; responses?: V2.RouteResponse[] | undefined };
export type Model = Input<V2.Model> & { ModelId: string };
export type Authorizer = Input<V2.Authorizer> & { AuthorizerId: string };
export type Integration = V2.Integration & {
  IntegrationId: string;
  TimeoutInMillis: number;
  responses?: V2.IntegrationResponse[] | undefined;
};
export type Stage = Input<Omit<V2.Stage, "CreatedDate" | "LastUpdatedDate">> & { createdMs: number; updatedMs: number };

/** What a deployment freezes. */
export interface Snapshot {
  routes: Route[];
  integrations: Integration[];
  authorizers?: Authorizer[] | undefined;
  models?: Model[] | undefined;
}

export interface HttpApi extends Snapshot {
  id: string;
  region: string;
  createdMs: number;
  isWebSocket?: boolean;
  settings: Partial<
    Pick<
      V2.Api,
      | "CorsConfiguration"
      | "Description"
      | "DisableExecuteApiEndpoint"
      | "IpAddressType"
      | "Name"
      | "Version"
      | "RouteSelectionExpression"
      | "ApiKeySelectionExpression"
    >
  >;
  Tags: TextMap;
  stages: Stage[];
}

export interface HttpApiContext {
  core: Core;
  apis: ApiStore<HttpApi, Snapshot, LiveApi>;
  yaml: YamlReader;
  outbound: OutboundClient;
  issuerKeys: IssuerKeys;
  switchboard: Switchboard;
  certificate: LocalCertificate;
}

export type Serves<Name extends OperationName<"http-api">> = Implementation<"http-api", Name, HttpApiContext>;

export function requireRoute({ routes }: HttpApi, id: string): Route {
  return found(findBy(routes, "RouteId", id), "Route", id);
}

export function requireIntegration({ integrations }: HttpApi, id: string): Integration {
  return found(findBy(integrations, "IntegrationId", id), "Integration", id);
}

export function requireAuthorizer({ authorizers }: HttpApi, id: string): Authorizer {
  return found(findBy(authorizers, "AuthorizerId", id), "Authorizer", id);
}

export function requireStage({ stages }: HttpApi, name: string): Stage {
  return found(findBy(stages, "StageName", name), "stage");
}

export function targetOf({ IntegrationId }: Integration): string {
  return `integrations/${IntegrationId}`;
}

/** In the words of the code that all kinds of API share. */
export function calleeOf(integration: Integration): CustomIntegration {
  return {
    type: integration.IntegrationType,
    uri: integration.IntegrationUri,
    httpMethod: integration.IntegrationMethod,
    credentials: integration.CredentialsArn,
    timeoutMs: integration.TimeoutInMillis,
    requestParameters: integration.RequestParameters,
  };
}

export function requireWebSocket(api: HttpApi, feature: string): HttpApi {
  if (!api.isWebSocket) throw badRequest(`${feature} are only for WebSocket APIs.`);
  return api;
}

export function pageIn({ NextToken, MaxResults }: V2.GetApisRequest): PageRequest {
  return pageRequest(NextToken, MaxResults);
}

export function listed<Item>(
  input: V2.GetApisRequest,
  all: Item[] | undefined,
  idOf: (item: Item) => string,
): { Items: Item[]; NextToken: string | undefined } {
  const { items, nextToken } = pageOf(pageIn(input), all ?? [], idOf);
  return { Items: items, NextToken: nextToken };
}
