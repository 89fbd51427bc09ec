// How a Node handler is called. The server uses this too, for handlers that are closures in its own process.
import type { InvocationHeader } from "../protocol.ts";
import { RuntimeError } from "./errors.ts";

export interface FunctionIdentity {
  functionName: string;
  functionVersion: string;
  memoryLimitInMB: string;
  logGroupName: string;
  logStreamName: string;
}

export interface Context extends FunctionIdentity {
  awsRequestId: string;
  invokedFunctionArn: string;
  clientContext: unknown;
  identity: undefined;
  callbackWaitsForEmptyEventLoop: boolean;
  getRemainingTimeInMillis(): number;
  done?: Callback;
  succeed?: (result?: unknown) => void;
  fail?: (error?: unknown) => void;
}

type Callback = (error?: unknown, result?: unknown) => void;
export type Handler = (...args: unknown[]) => unknown;

export function createContext(identity: FunctionIdentity, header: InvocationHeader, realNowMs: () => number): Context {
  return {
    callbackWaitsForEmptyEventLoop: true,
    functionName: identity.functionName,
    functionVersion: identity.functionVersion,
    memoryLimitInMB: identity.memoryLimitInMB,
    logGroupName: identity.logGroupName,
    logStreamName: identity.logStreamName,
    clientContext: header.clientContext === undefined ? undefined : JSON.parse(header.clientContext),
    identity: undefined,
    invokedFunctionArn: header.invokedArn,
    awsRequestId: header.requestId,
    getRemainingTimeInMillis: () => Math.max(0, header.deadlineMs - realNowMs()),
  };
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Settles with what the handler returns. An empty event loop before then means that it never will. */
export function awaitHandler(
  handler: Handler,
  event: unknown,
  context: Context,
  whenLoopEmpties: (action: () => void) => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    whenLoopEmpties(() => reject(new RuntimeError("Runtime.NodeJsExit", "The handler's promise was never settled.")));
    Promise.resolve(handler(event, context)).then(resolve, reject);
  });
}

/** Settles with the first of: the returned promise, the callback, `context.done`, or an empty event loop. */
export function callHandler(
  handler: Handler,
  event: unknown,
  context: Context,
  whenLoopEmpties: (action: () => void) => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let answered = false;
    const once = (action: Callback): Callback => {
      return (error, result) => {
        if (answered) return;
        answered = true;
        action(error, result);
      };
    };
    const settle: Callback = (error, result) =>
      error === undefined || error === null ? resolve(result) : reject(error);
    const done = once(settle);
    const callback = once((error, result) => {
      if ((error !== undefined && error !== null) || !context.callbackWaitsForEmptyEventLoop) settle(error, result);
      else whenLoopEmpties(() => resolve(result));
    });
    context.done = done;
    context.succeed = (result) => done(null, result);
    context.fail = (error) => done(error ?? "handled");

    whenLoopEmpties(() => done(null, null));
    const returned = handler(event, context, callback);
    if (isThenable(returned)) returned.then(context.succeed, context.fail);
  });
}
