import { checkingMembers } from "../../core/aws/constraints.ts";
import { bindOperations, wrapOperations } from "../../core/calls/operation.ts";
import type { Core, Service } from "../../core/service.ts";
import { append } from "./append.ts";
import { handleCleanup } from "./cleanup.ts";
import { declarations } from "./operations/declarations.ts";
import * as operations from "./operations/index.ts";
import { MEMBER_LIMITS } from "./operations/member-limits.ts";
import type { LogsPort } from "./port.ts";
import { groupSizes } from "./store/groups.ts";
import { handleDeliveries } from "./subscriptions.ts";
import { LogWriter } from "./writer.ts";

export function createService(core: Core): Service {
  const writer = new LogWriter(core);
  const port: LogsPort = {
    write: (destination, events) => writer.write(destination, events),
    store: async ({ stream, ...place }, events, caller) =>
      events.length === 0 || append(core, [{ ...place, streams: new Map([[stream, [...events]]]) }], caller),
    flush: () => writer.flush(),
    sizes: () => groupSizes(core.db),
  };
  handleCleanup(core);
  handleDeliveries(core);
  return {
    operations: wrapOperations(
      bindOperations({ ...core, writer }, operations, declarations),
      checkingMembers(MEMBER_LIMITS, "InvalidParameterException"),
    ),
    port,
    close: () => writer.close(),
  };
}
