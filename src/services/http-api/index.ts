import { bindOperations } from "../../core/calls/operation.ts";
import { lazyImport } from "../../core/machine/descriptors.ts";
import { OutboundClient } from "../../core/outbound/client.ts";
import type { Core, HttpExchange, Service } from "../../core/service.ts";
import { declarationsByRequest } from "../../gateway/declarations.ts";
import { IssuerKeys } from "../../gateway/guards/issuer-keys.ts";
import { issueToken } from "../../gateway/guards/own-tokens.ts";
import { type ApiPort, jsonReply, serving } from "../../gateway/serving/request.ts";
import { ApiStore } from "../../gateway/store.ts";
import { YamlReader } from "../../gateway/yaml.ts";
import { noSuchRoute, readJson, sendJson } from "../../wire/json-reply.ts";
import { compile } from "./live.ts";
import type { HttpApiContext } from "./model.ts";
import * as operations from "./operations/index.ts";
import { TOKEN_PATH, URL_PREFIX } from "./schema.ts";
import { serve } from "./serve.ts";
import { LocalCertificate } from "./websocket/certificate.ts";
import { DISCONNECT } from "./websocket/connections.ts";
import { declarations } from "./websocket/declarations.ts";
import * as management from "./websocket/operations.ts";
import { routeDisconnect } from "./websocket/routing.ts";
import { Switchboard } from "./websocket/switchboard.ts";

const loadHandshake = lazyImport(() => import("./websocket/handshake.ts"));

const DISCONNECTS_AT_ONCE = 32;

export function createService(core: Core): Service {
  const outbound = new OutboundClient();
  const switchboard = new Switchboard(core);
  const certificate = new LocalCertificate(core);
  const context: HttpApiContext = {
    core,
    apis: new ApiStore(core, "http", (api, snapshotOf) => compile(core, api, snapshotOf)),
    yaml: new YamlReader(core.stopping),
    issuerKeys: new IssuerKeys(core.clock, outbound),
    outbound,
    switchboard,
    certificate,
  };
  const port: ApiPort = { answer: (request) => serve(context, request) };
  const serveApi = serving(core, URL_PREFIX, port.answer, jsonReply(404, '{"message":"Not Found"}'));
  core.jobs.handle(DISCONNECT, DISCONNECTS_AT_ONCE, ({ payload, work }) => routeDisconnect(context, payload, work));
  return {
    operations: new Map([
      ...bindOperations(context, operations, declarationsByRequest("http-api")),
      ...bindOperations(context, management, declarations),
    ]),
    port,
    async serveHttp(exchange) {
      if (exchange.path.startsWith(URL_PREFIX)) return serveApi(exchange);
      if (exchange.path.startsWith(TOKEN_PATH)) return serveToken(core, exchange);
      return (await loadHandshake()).serveHandshake(context, exchange);
    },
    async start() {
      await certificate.installIfUsed();
      await switchboard.followNodes();
    },
    drain: () => switchboard.drain(),
    close() {
      switchboard.close();
      outbound.close();
    },
  };
}

async function serveToken(core: Core, exchange: HttpExchange): Promise<void> {
  if (exchange.request.method !== "POST" || exchange.path !== TOKEN_PATH) throw noSuchRoute(exchange);
  sendJson(exchange.response, { token: await issueToken(core, await readJson(exchange)) });
}
