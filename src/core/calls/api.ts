import type { Call, Input } from "./call.ts";

/** One AWS API. Routing, its model, its workflow tasks and its part of the compatibility page all follow from this. */
export interface Api {
  /** What `dispatch` calls it, and the name of its model. */
  name: string;
  title: string;
  /** Its page in `docs/`, without the ending. */
  page: string;
  /** Its package is `@aws-sdk/client-<sdk>`. */
  sdk: string;
  signingName: string;
  /** What its IAM actions begin with, where that is not the signing name. */
  actionPrefix?: string;
  /** `--forward` may name another server for it, which then takes all of its calls. */
  forwardable?: true;
  /** The operations whose setting is kept and read back, while nothing acts on it. */
  storedOnly?: RegExp;

  /** By each of its names in an `aws-sdk:` task, what the names of that task's errors begin with. */
  tasks: Record<string, string>;
  /** The operations that only write to the store, and so commit together with a Standard workflow's transition. */
  transactional?: RegExp;
  /** Whether those operations leave nothing to undo when they refuse a call. Their callers then need no savepoint. */
  refusesCleanly?: boolean;

  /** The prefix in `X-Amz-Target`, for the JSON and CBOR protocols. */
  target?: string;
  jsonVersion?: "1.0" | "1.1";
  /** For the Query protocol. An API that has JSON too tells JSON clients the Query error codes. */
  query?: { version: string; xmlns: string };
  /** The paths of a REST API. */
  paths?: RegExp;
  /** Operations that need no signature even when the server has keys. */
  unsignedOperations?: readonly string[];
  /** Room for the largest legal request once it is escaped or in base64. */
  maxBodyBytes: number;
  /** Limits that AWS states for the whole request of an operation. */
  operationBodyBytes?: Record<string, number>;
  /** The name of the error for a broken constraint, where it is not `ValidationException`. */
  constraintError?: string;
  /** The paths of the members that take any number. The SDK's schemas do not tell them from the integers. */
  fractions?: RegExp;
}

/** The SDK package of each API, which gives `dispatch` its types. Each manifest adds its own entry. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Sdks {}

export type ApiName = keyof Sdks;

type OperationOf<Export> = Export extends `${infer Operation}Command` ? Operation : never;

export type OperationName<Name extends ApiName> = string & OperationOf<keyof Sdks[Name]>;

type Command<Name extends ApiName, Operation extends string> = Sdks[Name][`${Operation}Command` & keyof Sdks[Name]];

export type RequestOf<Name extends ApiName, Operation extends string> =
  Command<Name, Operation> extends new (...input: infer Arguments) => unknown ? NonNullable<Arguments[0]> : never;

export type ReplyOf<Name extends ApiName, Operation extends string> =
  Command<Name, Operation> extends new (
    ...input: never
  ) => { resolveMiddleware(...parts: never): (...input: never) => Promise<{ output: infer Reply }> }
    ? Omit<Reply, "$metadata">
    : never;

/** The SDK takes a blob payload in many forms, such as a string. It arrives as bytes. */
type Decoded<Request> = {
  [Key in keyof Request]: Uint8Array | string extends Request[Key] ? Uint8Array : Request[Key];
};

/** What an operation is given. */
export type InputOf<Name extends ApiName, Operation extends string> = Input<Decoded<RequestOf<Name, Operation>>>;

/** What an operation returns: its reply, or nothing where the reply has no members. */
type Returned<Name extends ApiName, Operation extends string> =
  // biome-ignore lint/suspicious/noConfusingVoidType: this is the return type of a function
  keyof ReplyOf<Name, Operation> extends never ? Record<string, never> | void : ReplyOf<Name, Operation>;

/** The function that serves an operation. Each service has an alias of this, `Serves`, with its API and its context. */
export interface Implementation<Name extends ApiName, Operation extends string, Context> {
  (
    context: Context,
    input: InputOf<Name, Operation>,
    call: Call,
  ): Returned<Name, Operation> | Promise<Returned<Name, Operation>>;
  /** Never set. By it, `bindOperations` checks that the function is named after the operation. */
  serves?: Operation;
}
