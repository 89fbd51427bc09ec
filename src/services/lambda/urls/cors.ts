import type { IncomingMessage } from "node:http";
import type { Cors } from "@aws-sdk/client-lambda";

export function isPreflight({ method, headers }: IncomingMessage): boolean {
  return method === "OPTIONS" && headers.origin !== undefined && headers["access-control-request-method"] !== undefined;
}

/** The headers that a URL's CORS settings add to the answer. None, if they do not allow the request. */
export function corsHeaders(cors: Cors, request: IncomingMessage): Record<string, string> {
  const { origin } = request.headers;
  if (origin === undefined || !allows(cors.AllowOrigins, origin)) return {};
  const anyOrigin = cors.AllowOrigins?.includes("*") && !cors.AllowCredentials;
  const headers: Record<string, string | undefined> = {
    "access-control-allow-origin": anyOrigin ? "*" : origin,
    "access-control-allow-credentials": cors.AllowCredentials ? "true" : undefined,
    "access-control-expose-headers": cors.ExposeHeaders?.join(","),
    vary: "Origin",
  };
  if (isPreflight(request)) {
    const { "access-control-request-method": method = "", "access-control-request-headers": asked } = request.headers;
    const names = (asked ?? "")
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean);
    if (!allows(cors.AllowMethods, method) || !names.every((name) => allows(cors.AllowHeaders, name))) return {};
    // Browsers take "*" literally when a request has credentials, so the request's own names are given back.
    const shown = (list: string[] = [], own: string[]): string => (list.includes("*") ? own : list).join(",");
    headers["access-control-allow-methods"] = shown(cors.AllowMethods, [method]);
    headers["access-control-allow-headers"] = shown(cors.AllowHeaders, names);
    headers["access-control-max-age"] = cors.MaxAge?.toString();
  }
  return Object.fromEntries(Object.entries(headers).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

function allows(list: string[] | undefined, value: string): boolean {
  return list?.some((one) => one === "*" || one.toLowerCase() === value.toLowerCase()) ?? false;
}
