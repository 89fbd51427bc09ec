import { AwsError } from "../../core/errors.ts";
import type { Core, HttpExchange, Service } from "../../core/service.ts";
import { HOUR_MS } from "../../core/time/clock.ts";
import { noSuchRoute, readJson, sendJson } from "../../wire/json-reply.ts";
import { pricesWith } from "./prices.ts";
import { MONTH_MS } from "./quantities.ts";
import { costReport } from "./report.ts";

const MAX_HOURS = MONTH_MS / HOUR_MS;

export function createService(core: Core): Service {
  return { serveHttp: (exchange) => serveCost(core, exchange) };
}

/** A POST's body holds prices to use instead of AWS's. */
async function serveCost(core: Core, exchange: HttpExchange): Promise<void> {
  const { method } = exchange.request;
  if (exchange.path !== "/_millrace/cost" || (method !== "GET" && method !== "POST")) throw noSuchRoute(exchange);
  const query = new URLSearchParams(exchange.query);
  const hours = Number(query.get("hours") ?? MAX_HOURS);
  if (!(hours > 0 && hours <= MAX_HOURS)) {
    throw new AwsError("ValidationException", `The report can look back more than 0 and at most ${MAX_HOURS} hours.`);
  }
  const prices = pricesWith(method === "POST" ? await readJson(exchange) : undefined);
  sendJson(exchange.response, await costReport(core, prices, hours * HOUR_MS, query.get("region") ?? undefined));
}
