import { perform } from "../core/calls/dispatcher.ts";
import { AwsError } from "../core/errors.ts";
import { lazyImport } from "../core/machine/descriptors.ts";
import type { Core } from "../core/service.ts";
import { type Addressed, address } from "../wire/address.ts";
import type { Fields } from "../wire/document.ts";
import { restJsonProtocol } from "../wire/rest-json.ts";
import { missingSignature, sha256Hex } from "../wire/signature.ts";
import type { Exchange } from "./exchange.ts";

const loadForward = lazyImport(() => import("./forward.ts"));

const UNSIGNED_BODY_BYTES = 16 * 1024;
const REGION = /^[a-z0-9-]{1,40}$/;

/** Serves one call of an AWS operation. `checkAccess` throws if the caller may not be here at all. */
export async function serveAwsRequest(core: Core, exchange: Exchange, checkAccess: () => void): Promise<void> {
  const { call, scope } = exchange;
  let addressed: Addressed | undefined;
  try {
    addressed = await address(core.registry.apis, exchange, scope && core.registry.apisSignedAs(scope.signingName));
    call.protocol = addressed.protocol.name;
    checkAccess();
    if (scope && isForwarded(core, scope.signingName)) {
      if (!core.forwarder.find(scope.signingName) && asksForRepository(exchange)) throw noRepository();
      const target = core.forwarder.require(scope.signingName);
      return await (await loadForward()).forward(exchange, scope, target);
    }
    if (!REGION.test(call.region))
      throw new AwsError("InvalidSignatureException", "Credential should be scoped to a valid region.");

    const lacksSignature = core.credentials.verifiesSignatures && !scope;
    if (lacksSignature && addressed.protocol.name !== "query") throw missingSignature();
    const verify = scope && exchange.beginVerification();
    const maxBytes = lacksSignature ? UNSIGNED_BODY_BYTES : addressed.maxBodyBytes;
    let body = await exchange.readBody(maxBytes, addressed.operation?.name);
    verify?.(sha256Hex(body));
    if (exchange.headers["content-encoding"] === "gzip") body = await exchange.gunzip(body, maxBytes);

    const { api, operation, input } = await addressed.decode(body);
    if (lacksSignature && !api.unsignedOperations?.includes(operation.name)) throw missingSignature();
    const output = ((await perform(core, api, operation.name, input, call)) ?? {}) as Fields;
    const reply = addressed.protocol.reply(api, operation, output, call.requestId);
    const streaming = exchange.send(reply);
    if (streaming) await streaming;
  } catch (error) {
    const refusal = exchange.refusalFor(error);
    if (refusal)
      exchange.send((addressed?.protocol ?? restJsonProtocol).refuse(addressed?.api, refusal, call.requestId));
  } finally {
    exchange.finish();
  }
}

/** `serverless remove` looks for its image repository, and fails on any refusal but that there is none. */
function asksForRepository({ scope, headers }: Exchange): boolean {
  return scope?.signingName === "ecr" && String(headers["x-amz-target"]).endsWith(".DescribeRepositories");
}

function noRepository(): AwsError {
  const message = "Millrace has no container registry. Start it with --forward ecr=URL to use a server that has one.";
  return new AwsError("RepositoryNotFoundException", message);
}

function isForwarded({ registry, forwarder }: Core, signingName: string): boolean {
  return forwarder.takes({ signingName }) || registry.apisSignedAs(signingName).length === 0;
}
