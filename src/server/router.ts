import type { IncomingMessage, ServerResponse } from "node:http";
import { ROOT_ARN } from "../core/aws/credentials.ts";
import { AwsError } from "../core/errors.ts";
import type { Core, HttpExchange, Route } from "../core/service.ts";
import { type OwnHost, splitOwnHost } from "../gateway/origins.ts";
import { MAX_OWN_BODY_BYTES } from "../wire/json-reply.ts";
import { restJsonProtocol } from "../wire/rest-json.ts";
import { sha256Hex } from "../wire/signature.ts";
import { accessDenied, hostNameOf, isAllowedHost, isCrossSite, isFromLocalPage } from "./access.ts";
import { serveAwsRequest } from "./aws-requests.ts";
import { Capacity, overloaded } from "./capacity.ts";
import { Exchange } from "./exchange.ts";
import { atPath, guardUserReply } from "./own-origins.ts";
import { isSignedForS3, isUnsignedBucketPath, serveS3Request, splitBucketHost } from "./s3-requests.ts";

export const HEALTH_PATH = "/_millrace/health";
const CONNECTIONS_PATH = /^\/_millrace\/ws\/.*\/@connections\//;

export interface ServedRoute extends Route {
  serve(exchange: HttpExchange): Promise<void>;
}

/** What follows from a Host header. */
interface Host {
  header: string;
  name: string | undefined;
  /** What stands before one of the server's names, and so may be a bucket. */
  bucket: string | undefined;
  /** Set for the origin of an API or a function URL. */
  own: OwnHost | undefined;
  isAllowed: boolean;
  isAllowedForBucket: boolean;
}

/** For a browser that opens the server's address. */
const HOME: ServedRoute = {
  prefix: "/",
  access: "open",
  serve: async ({ response }) => void response.writeHead(302, { location: "/console/", "content-length": 0 }).end(),
};

/** Sends each request to one of Millrace's own routes or to an AWS operation. */
export class Router {
  readonly #core: Core;
  readonly #routes: readonly ServedRoute[];
  readonly #capacity = new Capacity();
  readonly #arrived: [IncomingMessage, ServerResponse][] = [];
  #lastHost: Host | undefined;

  constructor(core: Core, serverRoutes: readonly ServedRoute[]) {
    const { registry } = core;
    const serviceRoutes = registry.manifests.flatMap(({ name, routes = [] }) =>
      routes.map(
        (route): ServedRoute => ({
          ...route,
          serve: async (exchange) => (await registry.service(name)).serveHttp?.(exchange),
        }),
      ),
    );
    this.#core = core;
    this.#routes = [...serviceRoutes, ...serverRoutes];
  }

  /**
   * The requests of one turn of the event loop begin together at its end, and so pass each stage side by side. The stage's
   * code then stays in the processor's cache, which makes synchronous Express executions a quarter faster.
   */
  handle(request: IncomingMessage, response: ServerResponse): void {
    if (this.#arrived.push([request, response]) > 1) return;
    setImmediate(() => {
      for (const one of this.#arrived.splice(0)) void this.#answer(...one);
    });
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      await this.#serve(new Exchange(this.#core, this.#capacity, request, response));
    } catch (error) {
      this.#core.log.error("Cannot answer a request", error);
      response.destroy();
    }
  }

  #serve(exchange: Exchange): Promise<void> {
    const host = this.#hostOf(exchange);
    if (host.own) return this.#serveAtOwnOrigin(exchange, host.own.path);
    if (this.#core.forwarder.takes({ signingName: "s3" })) return this.#serveByPath(exchange, false);
    // A bucket may have the name of one of our routes, but users' code may take any header of its own.
    if (isSignedForS3(exchange) && (exchange.scope || this.#routeFor(exchange)?.access !== "user"))
      return this.#serveS3(exchange, host.bucket);
    return host.bucket ? this.#serveAtSubdomain(exchange, host.bucket) : this.#serveByPath(exchange, true);
  }

  /** Whatever the request's path, headers or signature, it reaches that resource alone. */
  #serveAtOwnOrigin(exchange: Exchange, resourcePath: string): Promise<void> {
    const { serve, ...route } = this.#routes.find(({ prefix }) => resourcePath.startsWith(prefix)) as ServedRoute;
    return this.#serveRoute({ ...route, serve: () => serve(atPath(exchange, resourcePath)) }, exchange);
  }

  /** A bucket's host serves that bucket alone. With no such bucket, it is one more name of the server. */
  async #serveAtSubdomain(exchange: Exchange, bucket: string): Promise<void> {
    // If the store cannot say, S3 asks again and answers with the error.
    const isBucket = await this.#core.registry
      .port("s3")
      .then((s3) => s3.hasBucket(bucket))
      .catch(() => true);
    return isBucket ? this.#serveS3(exchange, bucket) : this.#serveByPath(exchange, true);
  }

  #serveByPath(exchange: Exchange, servesS3: boolean): Promise<void> {
    const route = exchange.scope?.signingName === "s3" ? undefined : this.#routeFor(exchange);
    if (route) return this.#serveRoute(route, exchange);
    if (servesS3 && isUnsignedBucketPath(this.#core, exchange)) return this.#serveS3(exchange, undefined);
    return serveAwsRequest(this.#core, exchange, () => this.#checkAccess(exchange, "signed"));
  }

  #serveS3(exchange: Exchange, hostBucket: string | undefined): Promise<void> {
    const { config, credentials } = this.#core;
    return serveS3Request(this.#core, exchange, () => {
      this.#checkHost(exchange, hostBucket !== undefined);
      const isGuest = !credentials.verifiesSignatures && isCrossSite(exchange.headers, exchange.host);
      if (isGuest && !isFromLocalPage(exchange.headers, config.allowedHosts)) {
        throw accessDenied("Without keys, only local pages and those named with --allow-host may reach objects.");
      }
      return { hostBucket, isGuest };
    });
  }

  #routeFor({ method, path, query, headers }: Exchange): ServedRoute | undefined {
    if (path === "/") return method === "GET" && !query && headers.accept?.includes("text/html") ? HOME : undefined;
    // A stage's URL is also the endpoint of its management API.
    if (CONNECTIONS_PATH.test(path)) return undefined;
    // A prefix that ends in a letter is a whole segment: `/console-files` is a bucket.
    const endsRightly = (prefix: string): boolean => !/\w$/.test(prefix) || (path[prefix.length] ?? "/") === "/";
    return this.#routes.find(({ prefix }) => path.startsWith(prefix) && endsRightly(prefix));
  }

  async #serveRoute({ access, serve }: ServedRoute, exchange: Exchange): Promise<void> {
    try {
      this.#checkAccess(exchange, access);
      if (access === "signed") await requireRootKeys(exchange);
      if (access === "user") guardUserReply(exchange, { isSandboxed: !this.#hostOf(exchange).own });
      await serve(exchange);
    } catch (error) {
      const refusal = exchange.refusalFor(error);
      if (refusal) exchange.send(restJsonProtocol.refuse(undefined, refusal, exchange.call.requestId));
    } finally {
      exchange.finish();
    }
  }

  /** Nearly all requests name the same host, so the last one is kept. */
  #hostOf({ host: header }: Exchange): Host {
    if (header === this.#lastHost?.header) return this.#lastHost;
    const name = hostNameOf(header);
    const { config, credentials } = this.#core;
    const { bucket, serverName } = (name && splitBucketHost(name, config)) || {};
    // With keys, a page that gets here can do no more than anyone else without them.
    const allows = (one: string | undefined): boolean =>
      one !== undefined && (credentials.verifiesSignatures || isAllowedHost(one, config.allowedHosts));
    const own = name === undefined ? undefined : splitOwnHost(name);
    const isAllowed = allows(name) || allows(own?.serverName);
    this.#lastHost = { header, name, bucket, own, isAllowed, isAllowedForBucket: allows(serverName) };
    return this.#lastHost;
  }

  #checkHost(exchange: Exchange, isForBucket: boolean): void {
    if (this.#capacity.hasTooManyRequests && exchange.path !== HEALTH_PATH) throw overloaded();
    const { name, isAllowed, isAllowedForBucket } = this.#hostOf(exchange);
    if (name === undefined) throw new AwsError("BadRequestException", "The Host header is missing or malformed.");
    if (isAllowed || (isForBucket && isAllowedForBucket)) return;
    throw accessDenied(`Millrace does not answer to the name ${name}. Start it with --allow-host ${name}.`);
  }

  #checkAccess(exchange: Exchange, access: Route["access"]): void {
    this.#checkHost(exchange, false);
    const { host, headers } = exchange;
    const { credentials } = this.#core;
    // Following a link to the console is harmless, wherever the link stood.
    const followsLink = access === "open" && headers["sec-fetch-dest"] === "document";
    if (access !== "user" && !followsLink && !credentials.verifiesSignatures && isCrossSite(headers, host)) {
      throw accessDenied("Millrace does not take requests from other web sites.");
    }
  }
}

/** Millrace's own routes show every request's data and can erase the store, so a function's keys are not enough. */
async function requireRootKeys(exchange: Exchange): Promise<void> {
  const verify = exchange.beginVerification();
  if (!verify) return;
  verify(sha256Hex(await exchange.readBody(MAX_OWN_BODY_BYTES)));
  const { principal } = exchange.call;
  if (principal !== ROOT_ARN) throw accessDenied(`${principal} may not use ${exchange.path}. Use the server's keys.`);
}
