import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { AsyncInvoker } from "./async/async-invoker.ts";
import type { Invoker } from "./invocation/invoker.ts";
import type { JsonChecker } from "./invocation/json-checker.ts";
import type { FunctionStore } from "./store/functions.ts";
import type { PackageStore } from "./store/packages.ts";

export interface LambdaContext {
  core: Core;
  functions: FunctionStore;
  packages: PackageStore;
  invoker: Invoker;
  asyncInvoker: AsyncInvoker;
  json: JsonChecker;
}

export type Serves<Name extends OperationName<"lambda">> = Implementation<"lambda", Name, LambdaContext>;
