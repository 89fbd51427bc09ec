import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { Signer } from "./delivery/signer.ts";
import type { Audiences } from "./publishing/audiences.ts";
import type { Publish } from "./publishing/publisher.ts";

export interface SnsParts {
  core: Core;
  signer: Signer;
}

export interface SnsContext extends SnsParts {
  audiences: Audiences;
  publish: Publish;
}

export type Serves<Name extends OperationName<"sns">> = Implementation<"sns", Name, SnsContext>;
