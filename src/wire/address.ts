// Works out which protocol, API and operation a request is for, and reads its input.

import type { Api } from "../core/calls/api.ts";
import { AwsError } from "../core/errors.ts";
import { lazyImport } from "../core/machine/descriptors.ts";
import type { Fields } from "./document.ts";
import { loadModel, type OperationModel } from "./model.ts";
import type { Protocol, WireRequest } from "./protocol.ts";
import { parseForm, queryProtocol, readQuery } from "./query.ts";
import { readRestJson, restJsonProtocol } from "./rest-json.ts";
import { matchRestRoute } from "./rest-routes.ts";
import { jsonProtocol, type RpcProtocol } from "./rpc.ts";

const loadCbor = lazyImport(() => import("./cbor.ts"));

const UNSIGNED_FORM_BYTES = 12 * 1024 * 1024;

export interface Decoded {
  api: Api;
  operation: OperationModel;
  input: Fields;
}

/** All that the request's head tells. A Query request names its operation, and maybe its API, only in the body. */
export interface Addressed {
  protocol: Protocol;
  api: Api | undefined;
  operation?: OperationModel | undefined;
  maxBodyBytes: number;
  decode(body: Buffer): Decoded | Promise<Decoded>;
}

/** `signed`: those of the APIs that the request's signature is for, if it has one. */
export function address(
  apis: readonly Api[],
  request: WireRequest,
  signed: readonly Api[] | undefined,
): Addressed | Promise<Addressed> {
  const { headers, path } = request;
  const apiOf = (target: string): Api | undefined =>
    signed?.find((one) => one.target === target) ?? apis.find((one) => one.target === target);
  if (headers["smithy-protocol"] === "rpc-v2-cbor") {
    const [, target = "", name = ""] = /\/service\/([^/]+)\/operation\/([^/]+)$/.exec(path) ?? [];
    return loadCbor().then(({ rpcV2CborProtocol }) => addressRpc(apiOf(target), rpcV2CborProtocol, target, name));
  }
  const header = headers["x-amz-target"];
  if (typeof header === "string") {
    const dot = header.lastIndexOf(".");
    const [target, name] = [header.slice(0, dot), header.slice(dot + 1)];
    if (!headers["content-type"]?.startsWith("application/x-amz-cbor"))
      return addressRpc(apiOf(target), jsonProtocol, target, name);
    return loadCbor().then(({ cborProtocol }) => addressRpc(apiOf(target), cborProtocol, target, name));
  }
  const rest = (signed ?? apis).find((api) => api.paths?.test(path));
  if (rest) return addressRest(rest, request);
  const api = signed?.[0];
  return api?.paths ? addressRest(api, request) : addressQuery(apis, api, request);
}

function unknownOperation(what: string, status = 400): AwsError {
  const options = { status, queryCode: "InvalidAction" };
  return new AwsError("UnknownOperationException", `Millrace does not know the operation ${what}.`, options);
}

function addressRpc(api: Api | undefined, protocol: RpcProtocol, target: string, name: string): Addressed {
  const operation = api && loadModel(api.name).operations.get(name);
  return {
    protocol,
    api,
    operation,
    maxBodyBytes: api?.maxBodyBytes ?? UNSIGNED_FORM_BYTES,
    decode: (body) => {
      if (!api || !operation) throw unknownOperation(`${target}.${name}`);
      return { api, operation, input: protocol.read(api, operation, body) };
    },
  };
}

function addressRest(api: Api, request: WireRequest): Addressed {
  // An API whose `paths` are not anchored may have anything before them.
  const path = request.path.slice(api.paths?.exec(request.path)?.index);
  const match = matchRestRoute(loadModel(api.name), {
    headers: request.headers,
    method: request.method,
    query: request.query,
    path,
  });
  return {
    protocol: restJsonProtocol,
    api,
    operation: match?.operation,
    maxBodyBytes: api.operationBodyBytes?.[match?.operation.name ?? ""] ?? api.maxBodyBytes,
    decode: async (body) => {
      if (!match) throw unknownOperation(`${request.method} ${request.path}`, 404);
      return { api, operation: match.operation, input: await readRestJson(api, match, request, body) };
    },
  };
}

function addressQuery(apis: readonly Api[], signedApi: Api | undefined, request: WireRequest): Addressed {
  const addressed: Addressed = {
    protocol: queryProtocol,
    api: signedApi,
    maxBodyBytes: signedApi?.maxBodyBytes ?? UNSIGNED_FORM_BYTES,
    decode: (body) => {
      const form = parseForm(request.query, body);
      const name = form.get("Action");
      if (name === null) {
        const message =
          "The request names no operation. Use an AWS SDK or the AWS CLI, or open /console/ in a browser.";
        throw new AwsError("MissingAction", message, { status: request.method === "GET" ? 404 : 400 });
      }
      const api = signedApi ?? findQueryApi(apis, name, form.get("Version"), request.path);
      const operation = api?.query && loadModel(api.name).operations.get(name);
      addressed.api = api;
      if (!api || !operation) throw unknownOperation(name);
      // Query clients may post to the queue's URL instead of naming it.
      if (api.name === "sqs" && request.path.length > 1 && !form.has("QueueUrl")) {
        form.set("QueueUrl", `http://localhost${request.path}`);
      }
      return { api, operation, input: readQuery(api, operation, form) };
    },
  };
  return addressed;
}

/** Links that SNS hands out, and requests made by hand, come with neither a signature nor a version. */
function findQueryApi(apis: readonly Api[], action: string, version: string | null, path: string): Api | undefined {
  return apis.find(({ name, query }) => {
    if (!query) return false;
    if (version !== null) return query.version === version;
    return (path.length <= 1 || name === "sqs") && loadModel(name).operations.has(action);
  });
}
