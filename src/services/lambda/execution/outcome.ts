import { MAX_RESPONSE_BYTES } from "../../../../runtimes/protocol.ts";
import { parseObject } from "../../../core/values/json.ts";
import type { Failure } from "./function-log.ts";
import type { Answer } from "./runtime.ts";

export interface Outcome {
  payload: Buffer;
  failed: boolean;
  /** Set when the runtime failed, not just the handler. The environment is then not used again. */
  failure?: Failure;
}

/** The `errorType` and `errorMessage` of an error payload, which a custom runtime is free to leave out. */
export function errorFields(payload: Buffer): { errorType: string | undefined; errorMessage: string | undefined } {
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  const { errorType, errorMessage } = parseObject(payload.toString()) ?? {};
  return { errorType: text(errorType), errorMessage: text(errorMessage) };
}

/** Puts a runtime's answer in AWS's words. */
export function outcomeOf(answer: Answer, requestId: string, timeoutMs: number): Outcome {
  switch (answer.kind) {
    case "result":
      return { payload: answer.payload, failed: false };
    case "error":
      return { payload: answer.payload, failed: true };
    case "fatal": {
      const { errorType } = errorFields(answer.payload);
      const known = errorType && /^Runtime\.\w+$/.test(errorType) ? errorType : "Runtime.Unknown";
      return { payload: answer.payload, failed: true, failure: { status: "error", errorType: known } };
    }
    case "tooLarge":
      return tooLarge(MAX_RESPONSE_BYTES);
    case "timeout":
      return failure("Sandbox.Timedout", requestId, `Task timed out after ${(timeoutMs / 1000).toFixed(2)} seconds`);
    case "outOfMemory":
      return failure("Runtime.OutOfMemory", requestId, "Runtime exited with error: signal: killed");
    case "exit": {
      const how = answer.reason ? `with error: ${answer.reason}` : "without providing a reason";
      return failure("Runtime.ExitError", requestId, `Runtime exited ${how}`);
    }
    case "aborted":
      return failure(answer.errorType, requestId, answer.reason);
  }
}

export function tooLarge(limitBytes: number): Outcome {
  const errorMessage = `Response payload size exceeded maximum allowed payload size (${limitBytes} bytes).`;
  const payload = Buffer.from(JSON.stringify({ errorMessage, errorType: "Function.ResponseSizeTooLarge" }));
  return { payload, failed: true };
}

function failure(errorType: string, requestId: string, reason: string): Outcome {
  const payload = Buffer.from(JSON.stringify({ errorType, errorMessage: `RequestId: ${requestId} Error: ${reason}` }));
  const status = errorType === "Sandbox.Timedout" ? "timeout" : "error";
  return { payload, failed: true, failure: { status, errorType } };
}
