import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, ServerResponse, STATUS_CODES } from "node:http";
import type { Http2Server } from "node:http2";
import { createRequire } from "node:module";
import type { AddressInfo, Server as NetServer, Socket } from "node:net";
import type { Server as TlsServer } from "node:tls";
import type { Config } from "../core/config.ts";
import { codeOf, MillraceError, messageOf } from "../core/errors.ts";
import { connectionLimit } from "../core/machine/descriptors.ts";
import type { LocalTls } from "../core/service.ts";
import { Request } from "./request.ts";

const HTTP2_PREFACE = "PRI ";
const TLS_HANDSHAKE = 0x16;
const FIRST_BYTES_TIMEOUT_MS = 60_000;
// Longer than clients and load balancers keep an idle connection, so that they are the ones who close it.
const KEEP_ALIVE_MS = 20 * 60_000;
const BACKLOG = 8192;
const CLIENT_ERROR_STATUSES: Record<string, number> = {
  ERR_HTTP_REQUEST_TIMEOUT: 408,
  HPE_CHUNK_EXTENSIONS_OVERFLOW: 413,
  HPE_HEADER_OVERFLOW: 431,
};
const HTTP2_OPTIONS = { maxSessionMemory: 64, settings: { maxConcurrentStreams: 1000 } };

export type RequestHandler = (request: IncomingMessage, response: ServerResponse) => void;

export interface Listener {
  port: number;
  close(): Promise<void>;
}

// HTTP/2 and TLS take some milliseconds to load, and most servers never need them.
const loadHttp2 = (): typeof import("node:http2") => createRequire(import.meta.url)("node:http2");

/** A WebSocket's handshake is routed as any request. A route that accepts it takes the socket from the response. */
function routeUpgrade(handle: RequestHandler, request: IncomingMessage, socket: Socket, early: Buffer): void {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.once("finish", () => socket.destroySoon()).assignSocket(socket);
  socket.on("error", () => socket.destroy()).on("drain", () => response.emit("drain"));
  if (early.length > 0) socket.unshift(early);
  handle(request, response);
}

/** As Node does, but a whole request that stray bytes follow still gets its own reply, as after too short a Content-Length. */
function onClientError(error: Error, socket: Socket & { _httpMessage?: ServerResponse | null }): void {
  const code = codeOf(error) ?? "";
  const response = socket._httpMessage;
  if (code.startsWith("HPE_") && response?.req.complete && !response.headersSent) {
    response.shouldKeepAlive = false;
    return;
  }
  const status = CLIENT_ERROR_STATUSES[code] ?? 400;
  if (socket.writable && !response?.headersSent)
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
  socket.destroy();
}

/** Opens one port for HTTP/1.1 and HTTP/2. */
export async function listen(
  { host, port, tls }: Pick<Config, "host" | "port" | "tls">,
  handle: RequestHandler,
  warn: (message: string) => void,
  localTls: () => LocalTls | undefined,
): Promise<Listener> {
  const server = tls ? createSecureServer(tls, handle) : createPlainServer(handle, localTls);
  server.on("upgrade", (request, socket, early) => routeUpgrade(handle, request, socket, early));
  server.maxConnections = connectionLimit();
  server.once("drop", () =>
    warn(
      `Connections beyond ${server.maxConnections} are refused. Raise the limit of open files (ulimit -n) to take more.`,
    ),
  );
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    throw codeOf(cause) === "EADDRINUSE"
      ? new MillraceError(
          "PORT_IN_USE",
          `Port ${port} on ${host} is taken. Stop what uses it, or pass a different --port.`,
          { cause },
        )
      : new MillraceError("CANNOT_LISTEN", `${messageOf(cause)}. Pass a different --host or --port.`, { cause });
  }
  // Running out of descriptors fails one connection, and must not end the process.
  server.on("error", () => {});
  return {
    port: (server.address() as AddressInfo).port,
    close: async () => {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

function createSecureServer(tls: NonNullable<Config["tls"]>, handle: RequestHandler): NetServer {
  try {
    const options = { ...tls, ...HTTP2_OPTIONS, allowHTTP1: true, Http1IncomingMessage: Request };
    return loadHttp2()
      .createSecureServer(options, handle as never)
      .setTimeout(KEEP_ALIVE_MS);
  } catch (cause) {
    const message = `Cannot use the certificate: ${messageOf(cause)}. Pass matching PEM files as --tls-cert and --tls-key.`;
    throw new MillraceError("BAD_CERTIFICATE", message, { cause });
  }
}

/** Node serves both versions on one port only with TLS. Here the first bytes of each connection decide. */
function createPlainServer(handle: RequestHandler, localTls: () => LocalTls | undefined): Server {
  const http1 = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, IncomingMessage: Request }, handle) as Server;
  // AWS ignores an Expect header that it does not know, where Node would answer 417.
  http1.on("checkExpectation", handle).on("clientError", onClientError);
  const [serveHttp1] = http1.listeners("connection") as [(this: Server, socket: Socket) => void];
  let http2: Http2Server | undefined;
  const tlsServers = new WeakMap<LocalTls, TlsServer>();
  const serveTls = (socket: Socket, pair: LocalTls): void => {
    const { createServer } = createRequire(import.meta.url)("node:tls") as typeof import("node:tls");
    const server = tlsServers.get(pair) ?? createServer(pair, (secured) => serveHttp1.call(http1, secured));
    tlsServers.set(pair, server);
    server.emit("connection", socket);
  };
  http1.removeAllListeners("connection");
  http1.on("connection", (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    const sniff = (): void => {
      const first = socket.read() as Buffer | null;
      if (!first) return;
      socket.unshift(first);
      const start = first.toString("latin1", 0, HTTP2_PREFACE.length);
      if (start !== HTTP2_PREFACE && HTTP2_PREFACE.startsWith(start)) return;
      socket.off("readable", sniff).off("end", drop).off("timeout", drop).setTimeout(0);
      const pair = first[0] === TLS_HANDSHAKE && localTls();
      if (pair) {
        serveTls(socket, pair);
      } else if (start === HTTP2_PREFACE) {
        http2 ??= loadHttp2()
          .createServer(HTTP2_OPTIONS, handle as never)
          .setTimeout(KEEP_ALIVE_MS);
        http2.emit("connection", socket);
      } else {
        serveHttp1.call(http1, socket);
      }
    };
    socket
      .on("error", drop)
      .on("end", drop)
      .on("timeout", drop)
      .on("readable", sniff)
      .setTimeout(FIRST_BYTES_TIMEOUT_MS);
  });
  return http1;
}
