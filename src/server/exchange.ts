import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { DEFAULT_REGION } from "../core/aws/arn.ts";
import { ANONYMOUS, type Call } from "../core/calls/call.ts";
import { AwsError, codeOf } from "../core/errors.ts";
import { OutageError } from "../core/machine/health.ts";
import { isShortage } from "../core/machine/shortage.ts";
import type { Core } from "../core/service.ts";
import { traceFromHeader, traceIdOf } from "../core/trace/trace.ts";
import { newUuid } from "../core/values/uuids.ts";
import type { Reply, StreamedExchange } from "../wire/protocol.ts";
import {
  beginVerification,
  missingSignature,
  type Scope,
  scopeOf,
  sessionTokenOf,
  sha256Hex,
} from "../wire/signature.ts";
import { gunzipBody, readBody, streamBody } from "./body.ts";
import { type Capacity, Share, unavailable } from "./capacity.ts";

/** One request and its reply. */
export class Exchange implements StreamedExchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly headers: IncomingHttpHeaders;
  readonly method: string;
  readonly host: string;
  readonly path: string;
  readonly query: string;
  readonly scope: Scope | undefined;
  readonly call: Call;
  readonly #core: Core;
  readonly #capacity: Capacity;
  readonly #share: Share;
  #body: Promise<Buffer> | undefined;
  #hangUp: AbortSignal | undefined;

  constructor(core: Core, capacity: Capacity, request: IncomingMessage, response: ServerResponse) {
    const { headers, url = "/" } = request;
    const mark = url.indexOf("?");
    this.#core = core;
    this.#capacity = capacity;
    this.request = request;
    this.response = response;
    this.headers = headers;
    this.method = request.method ?? "GET";
    this.host = (headers[":authority"] as string | undefined) ?? headers.host ?? "";
    this.path = mark < 0 ? url : url.slice(0, mark);
    this.query = mark < 0 ? "" : url.slice(mark + 1);
    this.scope = scopeOf(this);
    const sessionToken = sessionTokenOf(this, this.scope);
    this.call = {
      region: this.scope?.region || DEFAULT_REGION,
      requestId: newUuid(),
      origin: this.#origin(),
      protocol: "rest-json",
      tx: undefined,
      principal: this.scope ? core.credentials.principalOf(sessionToken) : ANONYMOUS,
      source: undefined,
      trace: traceFromHeader(headers["x-amzn-trace-id"] as string | undefined),
      accessKeyId: this.scope?.accessKeyId,
      sessionToken,
      hangUp: () => (this.#hangUp ??= this.#watchForHangUp()),
    };
    this.#share = new Share(capacity);
  }

  readBody(maxBytes: number, operation?: string): Promise<Buffer> {
    this.#body ??= readBody(this.request, this.#share, maxBytes, operation);
    return this.#body;
  }

  streamBody(heldBytes: number): AsyncIterable<Buffer> {
    return streamBody(this.request, this.#share, heldBytes);
  }

  gunzip(body: Buffer, maxBytes: number): Promise<Buffer> {
    return gunzipBody(body, this.#share, maxBytes);
  }

  /** Throws for all that is wrong with a signature before the body is read, and returns the check of the rest. */
  beginVerification(): ((payloadHash: string) => void) | undefined {
    const { credentials, clock } = this.#core;
    if (!credentials.verifiesSignatures) return undefined;
    return beginVerification(credentials, this, this.request.rawHeaders, clock.nowMs());
  }

  requireSignature(body: Buffer): void {
    if (!this.scope) throw missingSignature();
    this.beginVerification()?.(sha256Hex(body));
  }

  send({ status, headers, body }: Reply): Promise<void> | undefined {
    const { response } = this;
    headers["x-amzn-requestid"] = this.call.requestId;
    const traceId = traceIdOf(this.call.trace);
    if (traceId) headers["x-amzn-trace-id"] = `Root=${traceId}`;
    if (typeof body === "string" || body instanceof Uint8Array) {
      // The reply to a HEAD states the length of what a GET would bring.
      if (status !== 204 && status !== 304) headers["content-length"] ??= Buffer.byteLength(body);
      endWith(response.writeHead(status, headers), body);
      return undefined;
    }
    response.writeHead(status, headers).flushHeaders();
    return pipeline(body, response);
  }

  /** The error to answer with, or undefined if it is too late to answer. */
  refusalFor(error: unknown): AwsError | undefined {
    const callerLeft = this.#hangUp?.aborted || codeOf(error) === "ERR_STREAM_PREMATURE_CLOSE";
    if (!(error instanceof AwsError) && !callerLeft)
      this.#core.log.error(`Request ${this.call.requestId} failed`, error);
    if (this.response.headersSent) {
      this.response.destroy();
      return undefined;
    }
    if (error instanceof AwsError) return error;
    if (error instanceof OutageError) return unavailable(`Millrace cannot use its store: ${error.outage}.`);
    if (isShortage(error))
      return unavailable(`Millrace's machine is short of descriptors, memory, processes or space (${codeOf(error)}).`);
    const message = `The request failed inside Millrace. Its log has the cause, under ${this.call.requestId}.`;
    return new AwsError("InternalFailure", message, { status: 500 });
  }

  finish(): void {
    this.#share.release();
    this.#capacity.watchReply(this.request, this.response);
  }

  #origin(): string {
    const { publicUrl, tls } = this.#core.config;
    if (publicUrl === undefined && tls === undefined) return `http://${this.host}`;
    // Functions call on a plain local port, and their clients follow the queue URLs that they are given.
    if (`http://${this.host}` === this.#core.localEndpoint) return this.#core.localEndpoint;
    return publicUrl ?? `https://${this.host}`;
  }

  #watchForHangUp(): AbortSignal {
    const { request, response } = this;
    const controller = new AbortController();
    if (request.socket?.destroyed !== false) controller.abort();
    else response.once("close", () => response.writableEnded || controller.abort());
    return controller.signal;
  }
}

/** `end(text)` alone adds an empty piece, and Node's way of writing two costs a light call up to a twentieth of its time. */
function endWith(response: ServerResponse, body: string | Uint8Array): void {
  if (body.length > 0) {
    response.cork();
    response.write(body);
    response.uncork();
  }
  response.end();
}
