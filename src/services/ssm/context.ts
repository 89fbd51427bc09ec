import type { Implementation, OperationName } from "../../core/calls/api.ts";
import { asService, type Call } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import type { Core } from "../../core/service.ts";
import type { ServiceEvents } from "../events/port.ts";
import { parameterArn } from "./names.ts";
import type { Parameter } from "./parameters.ts";

export interface SsmContext extends Core {
  events: ServiceEvents;
}

export type Serves<Name extends OperationName<"ssm">> = Implementation<"ssm", Name, SsmContext>;

/** Tells the default bus, without the value. */
export function announceChange(
  { events }: SsmContext,
  tx: Tx,
  parameter: Parameter,
  change: { operation: "Create" | "Update" | "Delete" | "LabelParameterVersion"; [more: string]: string },
  { trace }: Call,
): Promise<void> {
  const arn = parameterArn(parameter);
  const { Name: name, Type: type, Description: description } = parameter.latest;
  return events.put(asService("ssm", arn, trace, tx), () => ({
    detailType: "Parameter Store Change",
    resources: [arn],
    detail: { name, type, description, ...change },
  }));
}
