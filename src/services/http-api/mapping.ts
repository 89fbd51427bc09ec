// Parameter mapping: values such as `$request.body.id`, and the changes that they make to a request or its reply.

import { parseMemberPath } from "../../core/aws/member-path.ts";
import { asJson } from "../../core/values/json.ts";
import { entry, type TextMap, without } from "../../gateway/maps.ts";
import { badRequest } from "../../gateway/requests.ts";
import { textInBody } from "../../gateway/serving/body.ts";
import { GatewayError } from "../../gateway/serving/failure.ts";
import type { Visit } from "../../gateway/serving/visit.ts";
import { type HttpReply, httpReplyHead } from "../../wire/http-event.ts";

const MAX_SELECTED_BODY_BYTES = 100 * 1024;
const MAX_EXPRESSION_CHARS = 4096;
const VARIABLE =
  /^(?:(?:request|response)\.body\b.*|request\.path|(?:request\.(?:header|querystring|path)|response\.header|context|stageVariables)\..+)$/;
const REQUEST_KEY = /^(?:(append|overwrite|remove):(header|querystring)\.(.+)|overwrite:path)$/;
const RESPONSE_KEY = /^(?:(append|overwrite|remove):header\.(.+)|overwrite:statuscode)$/;
const RESERVED_HEADER =
  /:header\.(?:access-control-.*|apigw-.*|authorization|connection|content-(?:encoding|length|location)|forwarded|keep-alive|origin|proxy-auth.*|te|trailers|transfer-encoding|upgrade|x-amzn?-.*|x-forwarded-.*|via)$/i;

/** `$request.path.id` is one variable. In a longer text each stands in braces: `id-${request.path.id}`. */
function substitute(expression: string, lookUp: (variable: string) => string | undefined): string | undefined {
  if (/^\$[a-z]/i.test(expression)) return lookUp(expression.slice(1));
  const isJson = /^[\s[]*\{\s*"/.test(expression);
  let inString = false;
  return expression.replace(/\\[\\"]|"|\$\{([^${}]*)\}/g, (token, variable: string | undefined) => {
    if (token === '"') inString = !inString;
    if (variable === undefined) return token;
    const value = lookUp(variable) ?? "";
    if (!isJson) return value;
    // In a JSON template a caller's text stays one value, and cannot add members.
    return inString ? JSON.stringify(value).slice(1, -1) : asJson(value);
  });
}

export function checkExpression(expression: string): void {
  if (expression.length > MAX_EXPRESSION_CHARS)
    throw badRequest(`A mapping expression can have at most ${MAX_EXPRESSION_CHARS} characters.`);
  substitute(expression, (variable) => {
    const selector = /^\w+\.body(.*)$/.exec(variable)?.[1] ?? "";
    if (VARIABLE.test(variable) && parseMemberPath(`$${selector}`)) return "";
    throw badRequest(`Invalid mapping expression specified: $${variable}`);
  });
}

export function evaluate(expression: string, visit: Visit, reply?: HttpReply): string | undefined {
  return substitute(expression, (variable) => {
    const [, source, name = ""] = /^(context|stageVariables|\w+\.\w+)\.?(.*)$/.exec(variable) ?? [];
    switch (source) {
      case "context":
        return visit.context(name);
      case "stageVariables":
        return entry(visit.stage.variables, name);
      case "request.header":
        return visit.header(name);
      case "request.querystring":
        return new URLSearchParams(visit.rawQuery).getAll(name).join(",") || undefined;
      case "request.path":
        return name ? entry(visit.pathParameters, name) : visit.context("routePath");
      case "response.header":
        return entry(reply?.headers, name.toLowerCase())?.toString();
      default:
        return select(source === "request.body" ? visit.body : reply?.body, variable.slice(source?.length));
    }
  });
}

function select(body: Buffer | undefined, selector: string): string | undefined {
  if (!body?.length) return undefined;
  // The decoder drops a byte order mark, which no JSON parser downstream would take.
  return selector ? textInBody(body, `$${selector}`, MAX_SELECTED_BODY_BYTES, "null") : new TextDecoder().decode(body);
}

export function checkResponseMapping(byStatus: Record<string, TextMap> = {}): void {
  for (const [status, mapping] of Object.entries(byStatus)) {
    if (!/^[2-5]\d\d$/.test(status)) throw badRequest(`Invalid status code in ResponseParameters: ${status}`);
    checkMapping(mapping, RESPONSE_KEY);
  }
}

export function checkMapping(mapping: TextMap, validKey = REQUEST_KEY): void {
  for (const [key, expression] of Object.entries(mapping)) {
    if (!validKey.test(key) || RESERVED_HEADER.test(key)) throw badRequest(`Invalid mapping key specified: ${key}`);
    checkExpression(expression);
  }
}

export function mapRequest(mapping: TextMap, visit: Visit): void {
  // Every value is of the request as it came.
  const changes = Object.entries(mapping).map(([key, expression]) => [key, evaluate(expression, visit)] as const);
  for (const [key, value] of changes) {
    const [, action, place, name = ""] = REQUEST_KEY.exec(key) ?? [];
    const adds = action !== "remove" && value !== undefined;
    if (place === "header") {
      if (action !== "append")
        visit.headers = visit.headers.filter(([one]) => one.toLowerCase() !== name.toLowerCase());
      if (adds) visit.headers.push([name, value]);
    } else if (place === "querystring") {
      const query = new URLSearchParams(visit.rawQuery);
      if (action !== "append") query.delete(name);
      if (adds) query.append(name, value);
      visit.rawQuery = query.toString();
    } else {
      visit.rawPath = value ?? visit.rawPath;
    }
  }
}

export function mapReply(mapping: TextMap, visit: Visit, reply: HttpReply): HttpReply {
  let { status, headers } = reply;
  for (const [key, expression] of Object.entries(mapping)) {
    const [, action, name] = RESPONSE_KEY.exec(key.toLowerCase()) ?? [];
    const value = action === "remove" ? undefined : evaluate(expression, visit, reply);
    const head = httpReplyHead(name ? { headers: { [name]: value ?? null } } : { statusCode: value });
    if (!head) throw new GatewayError("Misconfigured", `The mapping ${key} gives a value that HTTP cannot carry.`);
    if (!name) {
      status = head.status;
      continue;
    }
    const values = [action === "append" ? entry(headers, name) : [], entry(head.headers, name)].flatMap(
      (one) => one ?? [],
    );
    headers = without(headers, name);
    if (values.length > 0) headers = { ...headers, [name]: name === "set-cookie" ? values : values.join(", ") };
  }
  return { status, headers, body: reply.body };
}
