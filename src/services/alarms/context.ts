import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { ServiceEvents } from "../events/port.ts";

export interface AlarmsContext extends Core {
  events: ServiceEvents;
}

export type Serves<Name extends OperationName<"metrics">> = Implementation<"metrics", Name, AlarmsContext>;
