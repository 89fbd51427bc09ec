import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Cache } from "../../core/coordination/cache.ts";
import type { Core } from "../../core/service.ts";
import type { Endpoints } from "./connections/endpoints.ts";
import type { Router } from "./routing/router.ts";

export interface EventsContext {
  core: Core;
  router: Router;
  endpoints: Endpoints;
  /** By a bus's ARN, its policy as text, which is empty if it has none. */
  policies: Cache<string>;
  /** Only to invalidate the caches of the services that send events. */
  listeners: Cache<boolean>;
}

export type Serves<Name extends OperationName<"events">> = Implementation<"events", Name, EventsContext>;
