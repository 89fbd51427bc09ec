import type { HttpExchange } from "../core/service.ts";
import { noSuchRoute, sendJson } from "../wire/json-reply.ts";
import { HEALTH_PATH, type ServedRoute } from "./router.ts";
import type { Server } from "./server.ts";
import { serveControls } from "./test-controls.ts";

export function ownRoutes(server: Server): ServedRoute[] {
  return [
    { prefix: HEALTH_PATH, access: "open", serve: (exchange) => serveHealth(server, exchange) },
    ...["info", "clock", "chaos", "idle", "reset"].map(
      (name): ServedRoute => ({
        prefix: `/_millrace/${name}`,
        access: "signed",
        serve: (exchange) => serveControls(server, exchange),
      }),
    ),
    { prefix: "/_millrace/", access: "open", serve: (exchange) => Promise.reject(noSuchRoute(exchange)) },
  ];
}

async function serveHealth({ node, preparing }: Server, { response }: HttpExchange): Promise<void> {
  const { db, stopping } = node.core;
  const status = (await db.checkHealth()) ?? (stopping.aborted ? "stopping" : preparing ? "deploying" : "ok");
  sendJson(response, { status }, status === "ok" ? 200 : 503);
}
