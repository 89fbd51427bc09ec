import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";

export type Serves<Name extends OperationName<"auto-scaling">> = Implementation<"auto-scaling", Name, Core>;
