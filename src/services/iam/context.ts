import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { Roles } from "./access/roles.ts";

export interface IamContext extends Core {
  roles: Roles;
}

export type Serves<Name extends OperationName<"iam">> = Implementation<"iam", Name, IamContext>;
