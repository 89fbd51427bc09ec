import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { AwsError, codeOf } from "../core/errors.ts";
import { malformed } from "../wire/refusals.ts";
import { overloaded, type Share } from "./capacity.ts";
import { Request } from "./request.ts";

/** A client may send one byte at a time, and each Buffer costs about 100 bytes more. So pieces are joined in groups. */
const MAX_LOOSE_PIECES = 64;

export function tooLarge(maxBytes: number, operation: string | undefined): AwsError {
  const suffix = operation ? ` for the ${operation === "Invoke" ? "InvokeFunction" : operation} operation` : "";
  const message = `Request must be smaller than ${maxBytes} bytes${suffix}`;
  return new AwsError("RequestEntityTooLargeException", message, { status: 413, queryCode: "RequestEntityTooLarge" });
}

function cutOff(): AwsError {
  return malformed("The request was cut off.");
}

/** On HTTP/2, a request that the client cancels ends like any other. In a connection's first packet, it is not even aborted. */
function isCancelled(request: IncomingMessage): boolean {
  return request.aborted || (request.httpVersionMajor === 2 && request.socket.destroyed);
}

export function readBody(
  request: IncomingMessage,
  share: Share,
  maxBytes: number,
  operation?: string,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const length = Number(request.headers["content-length"]);
    if (length > maxBytes) throw tooLarge(maxBytes, operation);
    if (request.destroyed || isCancelled(request)) throw cutOff();
    const whole = request instanceof Request && request.takeWholeBody();
    if (whole) return share.grow(whole.length) ? resolve(whole) : reject(overloaded());
    let pieces: Buffer[] | undefined = [];
    let joinedCount = 0;
    let bytes = 0;
    // The rest is still read, and dropped: a client that is busy sending would not see the reply.
    const fail = (error: Error): void => {
      pieces = undefined;
      reject(error);
    };
    request.on("data", (piece: Buffer) => {
      if (!pieces) return;
      bytes += piece.length;
      if (bytes > maxBytes) return fail(tooLarge(maxBytes, operation));
      if (!share.grow(piece.length)) return fail(overloaded());
      if (pieces.push(piece) - joinedCount < MAX_LOOSE_PIECES) return;
      joinedCount = pieces.push(Buffer.concat(pieces.splice(joinedCount)));
    });
    request.on("end", () => {
      if (!pieces) return;
      resolve(pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces));
      pieces = undefined;
    });
    request.on(request.httpVersionMajor === 1 ? "error" : "aborted", () => fail(cutOff()));
  });
}

export async function* streamBody(request: IncomingMessage, share: Share, heldBytes: number): AsyncGenerator<Buffer> {
  if (!share.grow(heldBytes)) throw overloaded();
  try {
    // A reader that stops early has a refusal to send, so the connection must stay.
    yield* request.iterator({ destroyOnReturn: false });
  } catch {
    throw cutOff();
  }
  if (isCancelled(request)) throw cutOff();
}

export async function gunzipBody(body: Buffer, share: Share, maxBytes: number): Promise<Buffer> {
  // A few kilobytes can unpack to the whole limit.
  if (!share.grow(maxBytes)) throw overloaded();
  const { gunzip } = await import("node:zlib");
  try {
    return await promisify(gunzip)(body, { maxOutputLength: maxBytes });
  } catch (error) {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge(maxBytes, undefined) : malformed("The body is not gzip.");
  }
}
