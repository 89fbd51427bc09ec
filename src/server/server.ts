import { isIP } from "node:net";
import { warnOfBuiltIns } from "../core/calls/forwarder.ts";
import type { Config } from "../core/config.ts";
import { AwsError, MillraceError } from "../core/errors.ts";
import { isLoopback } from "../core/outbound/addresses.ts";
import { type Listener, listen, type RequestHandler } from "./listener.ts";
import { type Node, openNode } from "./node.ts";
import { ownRoutes } from "./own-routes.ts";
import type { RestorePoint } from "./restore-point.ts";
import { Router } from "./router.ts";

export async function startServer(config: Config, prepare?: (server: Server) => Promise<void>): Promise<Server> {
  if (!isLoopback(config.host) && config.keys.length === 0) {
    throw new MillraceError(
      "KEYS_REQUIRED",
      `Cannot listen on ${config.host} without keys: whoever reaches the port can run code on this machine. ` +
        "Set MILLRACE_ACCESS_KEY_ID and MILLRACE_SECRET_ACCESS_KEY, or pass --keys-file.",
    );
  }
  const server = new Server(await openNode(config));
  try {
    server.preparing = prepare !== undefined;
    await server.listen();
    warnOfBuiltIns(server.node.core);
    await prepare?.(server);
    server.preparing = false;
    return server;
  } catch (error) {
    await server.close();
    throw error;
  }
}

/** A node behind its port. */
export class Server {
  /** Where a client on this machine reaches the server. */
  endpoint = "";
  node: Node;
  /** While an app is being deployed, the API is up but health says to wait. */
  preparing = false;
  readonly #listeners: Listener[] = [];
  #router: Router;
  #resetting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(node: Node) {
    this.node = node;
    this.#router = new Router(node.core, ownRoutes(this));
  }

  async listen(): Promise<void> {
    const { core } = this.node;
    const { tls, host, publicUrl } = core.config;
    // Functions cannot be expected to trust the certificate, so with TLS they get a plain port on loopback.
    const localPort = tls && (await this.#open({ host: "127.0.0.1", port: 0, tls: undefined }));
    this.endpoint = `${tls ? "https" : "http"}://${reachableHost(host)}:${await this.#open(core.config)}`;
    core.localEndpoint = localPort ? `http://127.0.0.1:${localPort}` : this.endpoint;
    core.publicEndpoint = publicUrl ?? this.endpoint;
    await this.node.start();
  }

  /** Erases every resource, or goes back to a point, and ends all work. The port stays open, and the clock where it is. */
  async reset(point?: RestorePoint): Promise<void> {
    if (this.node.core.leases.liveNodes.length > 1) {
      throw new AwsError("ValidationException", "A store cannot be reset while other nodes use it. Stop them first.");
    }
    this.#resetting ??= this.#replaceNode(point).finally(() => {
      this.#resetting = undefined;
    });
    await this.#resetting;
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      await Promise.allSettled([this.#resetting, ...this.#listeners.map((listener) => listener.close())]);
      await this.node.close();
    })();
    return this.#closing;
  }

  async #open(address: Pick<Config, "host" | "port" | "tls">): Promise<number> {
    const handle: RequestHandler = (request, response) => {
      const serve = (): void => this.#router.handle(request, response);
      if (this.#resetting) this.#resetting.then(serve, serve);
      else serve();
    };
    const listener = await listen(
      address,
      handle,
      (message) => this.node.core.log.warn(message),
      () => this.node.core.localTls,
    );
    this.#listeners.push(listener);
    return listener.port;
  }

  async #replaceNode(point: RestorePoint | undefined): Promise<void> {
    const { clock, config, localEndpoint, publicEndpoint } = this.node.core;
    await this.node.close();
    this.node = await openNode(config, point ? { image: point.image } : { erase: true });
    this.#router = new Router(this.node.core, ownRoutes(this));
    Object.assign(this.node.core, { localEndpoint, publicEndpoint });
    await this.node.start();
    const behindMs = clock.nowMs() - this.node.core.clock.nowMs();
    if (behindMs > 1) await this.node.timeTravel.advance(behindMs);
  }
}

function reachableHost(host: string): string {
  if (host === "0.0.0.0" || host === "::") return "127.0.0.1";
  return isIP(host) === 6 ? `[${host}]` : host;
}
