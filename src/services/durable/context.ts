import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { ServiceEvents } from "../events/port.ts";
import type { LambdaPort } from "../lambda/port.ts";

export interface DurableContext {
  core: Core;
  lambda: LambdaPort;
  events: ServiceEvents;
}

export type Serves<Name extends OperationName<"lambda">> = Implementation<"lambda", Name, DurableContext>;
