// S3 over HTTP: from a request to a call of an operation, and from its output to the reply.
import { ANONYMOUS } from "../../../core/calls/call.ts";
import { perform } from "../../../core/calls/dispatcher.ts";
import type { Fields } from "../../../wire/document.ts";
import { loadModel, type OperationModel } from "../../../wire/model.ts";
import type { Reply, S3Visit, StreamedExchange } from "../../../wire/protocol.ts";
import { restXmlProtocol } from "../../../wire/rest-xml/reply.ts";
import { readHead, readPayload } from "../../../wire/rest-xml/request.ts";
import { XmlRoutes } from "../../../wire/rest-xml/routes.ts";
import type { S3Context } from "../context.ts";
import { invalidArgument, invalidRequest, s3Error, unsupported } from "../errors.ts";
import { api } from "../manifest.ts";
import { ENCRYPTION_HEADER } from "../objects/encryption.ts";
import type { S3Port } from "../port.ts";
import { bucketArn } from "../store/buckets.ts";
import { readDocumentBody, takeContent } from "./bodies.ts";
import { admitBrowser, answerPreflight } from "./browsers.ts";
import { serveForm } from "./forms.ts";
import { performUnsigned } from "./public-access.ts";
import { parseRequest, type S3Request } from "./request.ts";
import { authenticate } from "./signatures.ts";

export function createFront(context: S3Context): S3Port["serve"] {
  const routes = new XmlRoutes(loadModel(api.name));
  return (exchange, visit) => serve(context, routes, exchange, visit);
}

async function serve(
  context: S3Context,
  routes: XmlRoutes,
  exchange: StreamedExchange,
  visit: S3Visit,
): Promise<Reply> {
  const { core } = context;
  const { method, call } = exchange;
  if (exchange.path.startsWith("/v20180820/") && "x-amz-account-id" in exchange.headers)
    throw unsupported("S3 Control");
  const request = parseRequest(exchange, visit.hostBucket);
  if (method === "OPTIONS") return answerPreflight(context, request, visit);
  const operation = routes.match(method, request.level, request.query, exchange.headers);
  const isForm = method === "POST" && request.level === "bucket" && !operation;
  if (visit.isGuest || exchange.headers.origin) await admitBrowser(context, request, visit, isForm);
  if (isForm) return serveForm(context, request);
  checkRoute(request, operation);

  const verifyChunk = authenticate(core, request);
  if (request.level === "object" && core.chaos.strikes("bucket-slow-down", bucketArn(request.labels.Bucket ?? ""))) {
    throw s3Error(503, "SlowDown", "Please reduce your request rate.");
  }
  // Refuses an operation that is not built by its name, whatever else the request holds.
  if (!core.registry.peekOperation(api.name, operation.name)) await core.registry.operation(api.name, operation.name);
  if (method !== "PUT" && method !== "POST" && ENCRYPTION_HEADER in request.headers) {
    throw invalidArgument(`${ENCRYPTION_HEADER} header is not supported for this operation.`, ENCRYPTION_HEADER);
  }
  const input = readHead(operation, request);
  const takesContent = operation.name === "PutObject" || operation.name === "UploadPart";
  const run = (): Promise<unknown> => perform(core, api, operation.name, input, call);
  if (takesContent) await takeContent(request, verifyChunk, input);
  else if (method === "PUT" || method === "POST") {
    Object.assign(input, readPayload(operation, await readDocumentBody(context, request, operation)));
  }
  const output = await (call.principal === ANONYMOUS
    ? performUnsigned(context, request, operation.name, input, run)
    : run());
  const reply = restXmlProtocol.reply(api, operation, (output ?? {}) as Fields, call.requestId);
  reply.status = statusOf(operation.name, output) ?? reply.status;
  return reply;
}

function checkRoute({ exchange, query }: S3Request, operation: OperationModel | undefined): asserts operation {
  if (!operation) {
    const fields = { Method: exchange.method };
    throw s3Error(405, "MethodNotAllowed", "The specified method is not allowed against this resource.", fields);
  }
  // An SDK that names an operation on an object, where the path has only a bucket, has put the bucket in the host.
  const named = query.get("x-id");
  if (named === "ListDirectoryBuckets") throw unsupported("directory buckets");
  if (named === null || named === operation.name || exchange.path.slice(1).includes("/")) return;
  throw invalidRequest(
    `This ${named} request names no bucket that Millrace can see. If ${exchange.host} is a bucket's host, start Millrace with --allow-host and the name that follows the bucket's.`,
  );
}

/** Where S3 answers otherwise than its model says. */
function statusOf(name: string, output: unknown): number | undefined {
  if (name === "PutBucketPolicy" || name === "PutBucketTagging") return 204;
  return name === "RestoreObject" && !(output as Fields).isRenewal ? 202 : undefined;
}
