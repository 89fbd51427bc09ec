import type { Need } from "../permissions/need.ts";
import type { Payload } from "../trace/step.ts";
import type { Call } from "./call.ts";

/** What the dispatcher must know of an operation to authorize it and to trace it. */
export interface Declaration<Request = never, Reply = never, Context = unknown> {
  /** Its IAM action without the service's prefix, where that is not its own name. */
  action?: string;
  /** The ARNs that it acts on, and none for an operation on the account. The input is not yet checked. */
  resources?(input: Request, call: Call): string[];
  /** Where a call needs other than the `usual`: its action on each resource. Root is not asked, so it may look things up. */
  needs?(input: Request, call: Call, context: Context, usual: () => Need[]): Need[] | Promise<Need[]>;
  /** What a caller needs to be told of this error, where that gives something away. Otherwise it is denied. */
  needsToLearn?(error: Error, input: Request): Need[];
  /** For an operation that hands in data: what a trace shows of it. Such a call begins a trace if it has none. */
  payload?(input: Request): Payload | undefined;
  /** The IDs of the messages, events or executions that it made, by which a trace can be found. */
  ids?(output: Reply): (string | undefined)[];
  /** It records its own steps, as a function's invocation does. */
  tracesItself?: true;
}

type Run<Context> = (context: Context, input: never, call: Call) => unknown;

/** The declarations of a module of operations. `resources` and `needs` are for those that do not have their own. */
export interface Declarations<Operations> {
  resources(input: never, call: Call): string[];
  needs?: Declaration<never, never, never>["needs"];
  operations?: {
    [Name in keyof Operations]?: Operations[Name] extends (
      context: infer Context,
      input: infer Request,
      call: Call,
    ) => infer Reply
      ? Declaration<Request, Awaited<Reply>, Context>
      : never;
  };
}

/** An operation with its service's context, ready for the dispatcher. */
export interface Operation extends Declaration<unknown, unknown> {
  resources(input: unknown, call: Call): string[];
  needs?(input: unknown, call: Call, usual: () => Need[]): Need[] | Promise<Need[]>;
  run(input: unknown, call: Call): unknown;
}

/** Takes a module's exports as operations: `sendMessage` serves SendMessage. */
export function bindOperations<Context, Module extends Record<string, Run<Context>>>(
  context: Context,
  module: Module & { [Name in keyof Module]: { serves?: Capitalize<Name & string> } },
  { operations, ...shared }: Declarations<Module>,
): Map<string, Operation> {
  return new Map(
    Object.entries<Run<Context>>(module).map(([name, run]) => {
      const { needs, ...declared } = { ...shared, ...operations?.[name] } as Declaration<unknown, unknown, Context>;
      const operation: Operation = {
        resources: shared.resources,
        ...declared,
        needs: needs && ((input, call, usual) => needs(input, call, context, usual)),
        run: (input, call) => run(context, input as never, call),
      };
      return [name.charAt(0).toUpperCase() + name.slice(1), operation];
    }),
  );
}

/** Puts the same code around each of a service's operations. */
export function wrapOperations(
  operations: ReadonlyMap<string, Operation>,
  wrap: (run: Operation["run"], name: string) => Operation["run"],
): Map<string, Operation> {
  return new Map([...operations].map(([name, operation]) => [name, { ...operation, run: wrap(operation.run, name) }]));
}

/** For `resources`: the ARN as a list, which is empty if the input names none. */
export function resourceList(arn: string | undefined): string[] {
  return arn ? [arn] : [];
}

/** These run a function or a workflow, which may wait for the clock. Their caller must not hold a move of it up. */
export function mayWaitForClock(operationName: string): boolean {
  return operationName === "Invoke" || operationName === "StartSyncExecution";
}
