import type { IncomingMessage, ServerResponse } from "node:http";
import { CLOCK_HEADER, type InvocationHeader, MAX_RESPONSE_BYTES } from "../../../../runtimes/protocol.ts";
import type { Answer, RuntimeEvents, Transport } from "../execution/runtime.ts";
import { listenLocally, localServer, Refusal, type Route, readBody, reply } from "../extensions/http.ts";

const ROUTE = /^\/2018-06-01\/runtime\/(?:invocation\/next|init\/error|invocation\/([^/]+)\/(response|error))$/;
/** A runtime that has answered either asks for more or exits. Waiting to see which keeps calls off a dying one. */
const AFTER_ANSWER_GRACE_MS = 100;
const ACCEPTED = { status: "OK" };

/** The Lambda Runtime API for one environment. Its calls carry no identity, so it has a port of its own. */
export class RuntimeApi implements Transport {
  readonly #events: RuntimeEvents;
  readonly #server = localServer((request, response) => this.#route(request, response));
  readonly #otherCalls: Route;
  #initialized = false;
  #waiting: ServerResponse | undefined;
  #queued: { header: InvocationHeader; payload: Uint8Array } | undefined;
  #runningId: string | undefined;
  #held: { answer: Answer; timer: NodeJS.Timeout } | undefined;

  constructor(events: RuntimeEvents, otherCalls: Route) {
    this.#events = events;
    this.#otherCalls = otherCalls;
  }

  /** Returns the value for AWS_LAMBDA_RUNTIME_API. */
  listen(): Promise<string> {
    return listenLocally(this.#server);
  }

  send(header: InvocationHeader, payload: Uint8Array): void {
    this.#queued = { header, payload };
    this.#deliver();
  }

  flush(): void {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(held?.timer);
    if (held) this.#events.answer(held.answer);
  }

  close(): void {
    clearTimeout(this.#held?.timer);
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #deliver(): void {
    if (!this.#queued || !this.#waiting || this.#waiting.destroyed) return;
    const { header, payload } = this.#queued;
    const clientContext = header.clientContext?.replace(/[\r\n\t]/g, " ").replace(/[^ -~]/g, jsonEscape);
    this.#waiting
      .writeHead(200, {
        "Content-Type": "application/json",
        "Content-Length": payload.length,
        "Lambda-Runtime-Aws-Request-Id": header.requestId,
        "Lambda-Runtime-Deadline-Ms": header.deadlineMs,
        "Lambda-Runtime-Invoked-Function-Arn": header.invokedArn,
        "Lambda-Runtime-Trace-Id": header.traceHeader,
        [CLOCK_HEADER]: String(header.clockOffsetMs),
        ...(clientContext && { "Lambda-Runtime-Client-Context": clientContext }),
      })
      .end(payload);
    this.#runningId = header.requestId;
    this.#queued = undefined;
    this.#waiting = undefined;
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path, requestId, ending] = ROUTE.exec(request.url ?? "") ?? [];
    if (!path) return this.#otherCalls(request, response);
    if (request.method !== (path.endsWith("/next") ? "GET" : "POST")) {
      throw new Refusal(405, "MethodNotAllowed", "Wrong method for this Runtime API call");
    }
    if (request.method === "GET") return this.#next(response);

    if (requestId === undefined) {
      if (this.#initialized) throw new Refusal(403, "InvalidStateTransition", "Init has already ended");
      const payload = await errorPayload(request);
      reply(response, 202, ACCEPTED);
      return this.#events.answer({ kind: "fatal", payload });
    }
    if (requestId !== this.#runningId) throw new Refusal(400, "InvalidRequestID", "Invalid request ID");
    this.#runningId = undefined;
    const answer: Answer =
      ending === "error" ? { kind: "error", payload: await errorPayload(request) } : await this.#readResponse(request);
    this.#held = { answer, timer: setTimeout(() => this.flush(), AFTER_ANSWER_GRACE_MS) };
    if (answer.kind !== "tooLarge") return reply(response, 202, ACCEPTED);
    const message = `Exceeded maximum allowed payload size (${MAX_RESPONSE_BYTES} bytes).`;
    throw new Refusal(413, "RequestEntityTooLarge", message);
  }

  #next(response: ServerResponse): void {
    this.#waiting = response;
    this.flush();
    if (!this.#initialized) {
      this.#initialized = true;
      this.#events.ready();
    }
    this.#deliver();
  }

  async #readResponse(request: IncomingMessage): Promise<Answer> {
    if (request.headers["lambda-runtime-function-response-mode"] !== "streaming") {
      const payload = await readBody(request, MAX_RESPONSE_BYTES);
      return payload ? { kind: "result", payload } : { kind: "tooLarge" };
    }
    this.#events.streamStart(request.headers["content-type"] ?? "application/octet-stream");
    for await (const chunk of request) await this.#events.streamChunk(chunk);
    const errorType = request.trailers["lambda-runtime-function-error-type"];
    if (!errorType) return { kind: "result", payload: Buffer.alloc(0) };
    const body = Buffer.from(request.trailers["lambda-runtime-function-error-body"] ?? "", "base64");
    return { kind: "error", payload: body.length > 0 ? body : Buffer.from(JSON.stringify({ errorType })) };
  }
}

function jsonEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

async function errorPayload(request: IncomingMessage): Promise<Buffer> {
  const body = await readBody(request, MAX_RESPONSE_BYTES);
  const errorType = request.headers["lambda-runtime-function-error-type"] ?? "Runtime.Unknown";
  return body?.length ? body : Buffer.from(JSON.stringify({ errorType }));
}
