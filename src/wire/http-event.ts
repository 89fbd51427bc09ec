// Payload format 2.0: how an HTTP request becomes a function's event, and its result becomes the reply.
// Function URLs and HTTP APIs share it.

import { isUtf8 } from "node:buffer";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { isObject, parseJson } from "../core/values/json.ts";

export interface HttpCall {
  method: string;
  /** Still percent-encoded, and without the prefix that led to the API or function. */
  rawPath: string;
  /** Without the "?". */
  rawQuery: string;
  /** Names and values in turn, as `IncomingMessage.rawHeaders` has them. */
  rawHeaders: readonly string[];
  body: Buffer;
  sourceIp: string;
  /** Such as "HTTP/1.1". */
  protocol: string;
}

export interface HttpRoute {
  accountId: string;
  apiId: string;
  requestId: string;
  routeKey: string;
  stage: string;
  timeMs: number;
  pathParameters?: Record<string, string> | undefined;
  stageVariables?: Record<string, string> | undefined;
  authorizer?: object | undefined;
}

export type HttpEvent = ReturnType<typeof httpEvent>;

export interface HttpReply {
  status: number;
  /** Names are in lower case. Nothing here frames the message: there is no content-length or connection. */
  headers: Record<string, string | string[]>;
  body: Buffer;
}

const TEXT_TYPE = /^(?:text\/|application\/(?:[\w.-]+\+)?(?:json|xml|javascript|yaml)\b)/i;
const FRAMING_HEADERS = new Set([
  "connection",
  "content-length",
  "keep-alive",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
  "http2-settings",
]);

export function httpEvent(call: HttpCall, route: HttpRoute) {
  const pairs = headerPairs(call.rawHeaders).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  const cookies = pairs
    .flatMap(([name, value]) => (name === "cookie" ? value.split(";") : []))
    .map((cookie) => cookie.trim());
  const headers = joinRepeats(pairs.filter(([name]) => name !== "cookie"));
  const domainName = headers.host ?? "";
  const { body, isBase64Encoded } = eventBody(call.body, headers["content-type"]);
  return {
    version: "2.0",
    routeKey: route.routeKey,
    rawPath: call.rawPath,
    rawQueryString: call.rawQuery,
    cookies: cookies.length > 0 ? cookies.filter(Boolean) : undefined,
    headers,
    queryStringParameters: unlessEmpty(joinRepeats(new URLSearchParams(call.rawQuery))),
    requestContext: {
      accountId: route.accountId,
      apiId: route.apiId,
      authorizer: route.authorizer,
      domainName,
      domainPrefix: route.apiId,
      http: {
        method: call.method,
        path: decodedPath(call.rawPath),
        protocol: call.protocol,
        sourceIp: call.sourceIp,
        userAgent: headers["user-agent"] ?? "",
      },
      requestId: route.requestId,
      routeKey: route.routeKey,
      stage: route.stage,
      time: commonLogTime(route.timeMs),
      timeEpoch: route.timeMs,
    },
    body,
    pathParameters: unlessEmpty(route.pathParameters),
    isBase64Encoded,
    stageVariables: unlessEmpty(route.stageVariables),
  };
}

/** Text stays text. Anything else, forms included, travels as base64. */
export function eventBody(
  bytes: Buffer,
  contentType: string | undefined,
): { body: string | undefined; isBase64Encoded: boolean } {
  if (bytes.length === 0) return { body: undefined, isBase64Encoded: false };
  const isText = TEXT_TYPE.test(contentType ?? "") && isUtf8(bytes);
  return { body: bytes.toString(isText ? "utf8" : "base64"), isBase64Encoded: !isText };
}

/** HTTP/2's `:authority` becomes `host`, and its other pseudo-headers are dropped. */
export function headerPairs(rawHeaders: readonly string[]): [string, string][] {
  const pairs: [string, string][] = [];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [name = "", value = ""] = rawHeaders.slice(index, index + 2);
    if (name === ":authority") pairs.push(["host", value]);
    else if (!name.startsWith(":")) pairs.push([name, value]);
  }
  return pairs;
}

/** Such as "12/Mar/2020:19:03:58 +0000". */
export function commonLogTime(timeMs: number): string {
  const [, day, month, year, time] = new Date(timeMs).toUTCString().split(" ");
  return `${day}/${month}/${year}:${time} +0000`;
}

/** The reply that a function's result asks for, or undefined if it is malformed. */
export function httpReply(payload: Buffer): HttpReply | undefined {
  const json = payload.toString();
  // Most large results are passed on as they are, and parsing one could hold the thread for long.
  const result = /^\s*"|statusCode/.test(json) ? parseJson(json) : undefined;
  if (!isObject(result) || result.statusCode === undefined) {
    const body = typeof result === "string" ? Buffer.from(result) : payload;
    return { status: 200, headers: { "content-type": "application/json" }, body };
  }
  const head = httpReplyHead(result);
  if (!head) return undefined;
  const text = typeof result.body === "string" ? result.body : result.body == null ? "" : JSON.stringify(result.body);
  return { ...head, body: Buffer.from(text, result.isBase64Encoded === true ? "base64" : "utf8") };
}

/** Reads `statusCode`, `headers` and `cookies`. Undefined if HTTP cannot carry them. */
export function httpReplyHead(fields: unknown): Omit<HttpReply, "body"> | undefined {
  if (!isObject(fields)) return undefined;
  const status = Number(fields.statusCode ?? 200);
  const given = fields.headers ?? {};
  const cookies = fields.cookies ?? [];
  if (!Number.isInteger(status) || status < 200 || status > 599 || !isObject(given) || !Array.isArray(cookies)) {
    return undefined;
  }

  const headers = new Map<string, string | string[]>();
  const setCookies: string[] = [];
  try {
    for (const [givenName, givenValue] of [
      ...Object.entries(given),
      ...cookies.map((cookie) => ["set-cookie", cookie]),
    ]) {
      const name = givenName.toLowerCase();
      if (givenValue === null || FRAMING_HEADERS.has(name)) continue;
      // Node writes header text as Latin-1, so this puts the UTF-8 bytes on the wire.
      const value = Buffer.from(String(givenValue)).toString("latin1");
      validateHeaderName(name);
      validateHeaderValue(name, value);
      if (name === "set-cookie") setCookies.push(value);
      else headers.set(name, value);
    }
  } catch {
    return undefined;
  }
  if (setCookies.length > 0) headers.set("set-cookie", setCookies);
  return { status, headers: Object.fromEntries(headers) };
}

function joinRepeats(pairs: Iterable<[string, string]>): Record<string, string> {
  const joined = new Map<string, string>();
  for (const [name, value] of pairs) joined.set(name, joined.has(name) ? `${joined.get(name)},${value}` : value);
  return Object.fromEntries(joined);
}

function unlessEmpty(map: Record<string, string> | undefined): Record<string, string> | undefined {
  return map && Object.keys(map).length > 0 ? map : undefined;
}

function decodedPath(rawPath: string): string {
  try {
    return decodeURIComponent(rawPath);
  } catch {
    return rawPath;
  }
}
