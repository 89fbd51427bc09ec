import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { Pollers } from "../../polling/pollers.ts";

export interface PipesContext {
  core: Core;
  pollers: Pollers;
}

export type Serves<Name extends OperationName<"pipes">> = Implementation<"pipes", Name, PipesContext>;
