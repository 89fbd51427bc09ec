import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Call } from "../../core/calls/call.ts";
import type { Reader, Tx } from "../../core/database/types.ts";
import type { Core } from "../../core/service.ts";
import { type Group, requireLockedGroup } from "./store/groups.ts";
import type { LogWriter } from "./writer.ts";

export interface LogsContext extends Core {
  writer: LogWriter;
}

export type Serves<Name extends OperationName<"logs">> = Implementation<"logs", Name, LogsContext>;

/** Stores what functions and workflows have logged so far, so that the operation sees it. */
export async function caughtUp({ db, writer }: LogsContext, call: Call): Promise<Reader> {
  // A flush is a transaction of its own, which the caller's would wait for in vain.
  if (call.tx) return call.tx;
  await writer.flush();
  return db;
}

/** Runs `body` with the group locked. What was logged before is stored first, under the old settings. */
export async function changeGroup<T>(
  context: LogsContext,
  call: Call,
  name: string,
  body: (tx: Tx, group: Group) => Promise<T>,
): Promise<T> {
  await caughtUp(context, call);
  return context.db.transact(async (tx) => body(tx, await requireLockedGroup(tx, call.region, name)), call.tx);
}
