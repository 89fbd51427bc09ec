import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { Pollers } from "../../polling/pollers.ts";
import type { Accept } from "./buffers.ts";

export interface FirehoseContext {
  core: Core;
  accept: Accept;
  pollers: Pollers;
}

export type Serves<Name extends OperationName<"firehose">> = Implementation<"firehose", Name, FirehoseContext>;
