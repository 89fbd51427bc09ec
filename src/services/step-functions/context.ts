import { setMaxListeners } from "node:events";
import type { Implementation, OperationName } from "../../core/calls/api.ts";
import { Cache } from "../../core/coordination/cache.ts";
import { coalesce, coalesceBodies } from "../../core/database/coalesce.ts";
import type { Body, Tx } from "../../core/database/types.ts";
import type { NewJob } from "../../core/jobs/jobs.ts";
import { MemoryBudget } from "../../core/jobs/memory-budget.ts";
import type { Core } from "../../core/service.ts";
import { ServiceEvents } from "../events/port.ts";
import type { Launch } from "./executions/launch.ts";
import { ThreadShare } from "./executions/thread-share.ts";
import { LogGate } from "./express/log-gate.ts";
import type { Evaluator } from "./interpreter/host.ts";
import { EXPRESS } from "./job-kinds.ts";
import { evaluate } from "./jsonata/client.ts";
import { JsonataProcess } from "./jsonata/process.ts";
import type { Revision } from "./machines/revisions.ts";
import type { Routing } from "./machines/routing.ts";
import { insertTurns } from "./standard/commit.ts";
import type { HeadStart } from "./standard/head-start.ts";
import type { Turn } from "./standard/turn.ts";

const MAX_COMPILED_REVISIONS = 500;

type ExpressJob = NewJob<{ revisionId: string; launch: Launch }>;

export interface Context extends Core {
  jsonata: JsonataProcess;
  evaluator: Evaluator;
  /** Of the synchronous Express executions and tested states. */
  syncMemory: MemoryBudget;
  logGate: LogGate;
  thread: ThreadShare;
  statusEvents: ServiceEvents;
  /** What an ARN starts, by that ARN. */
  routings: Cache<Routing>;
  revisions: Cache<Revision>;
  compiling: Map<string, Promise<Revision | undefined>>;
  /** By their tasks' tokens, until the calls' jobs take them. */
  headStarts: Map<string, HeadStart>;
  /** The ARNs of the executions whose turns have a head start and have not committed. */
  startingAhead: Set<string>;
  /** Aborts when the service closes, which is after the server has drained. */
  closed: AbortSignal;
  /** Resolves to false if the name is taken or the machine is gone. */
  insertExecution(turn: Turn, tx?: Tx): Promise<boolean>;
  /** Runs the transaction of a turn, which may share it with others. */
  transactTurn(body: Body<void>): Promise<void>;
  enqueueExpress(job: ExpressJob, tx?: Tx): Promise<void>;
  close(): void;
}

export type Serves<Name extends OperationName<"step-functions">> = Implementation<"step-functions", Name, Context>;

export function createContext(core: Core): Context {
  const { db, clock, activity, jobs } = core;
  const jsonata = new JsonataProcess();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const context: Context = Object.assign(Object.create(core) as Core, {
    evaluator: {
      nowMs: () => clock.nowMs(),
      evaluateJsonata: (expressions, bindings) =>
        activity.track(evaluate(jsonata, expressions, bindings, clock.nowMs())),
    } satisfies Evaluator,
    jsonata,
    syncMemory: new MemoryBudget(),
    logGate: new LogGate(),
    thread: new ThreadShare(),
    statusEvents: new ServiceEvents(core, "aws.states"),
    routings: new Cache<Routing>(core, "step-functions.routings"),
    revisions: new Cache<Revision>(core, "step-functions.revisions", MAX_COMPILED_REVISIONS),
    compiling: new Map(),
    headStarts: new Map(),
    startingAhead: new Set<string>(),
    closed: closing.signal,
    insertExecution: coalesce(db, (tx, turns: Turn[]) => insertTurns(context, tx, turns)),
    transactTurn: coalesceBodies(db),
    enqueueExpress: coalesce<ExpressJob, void>(db, (tx, items) => jobs.enqueue(tx, EXPRESS, items).then(() => [])),
    close: () => {
      closing.abort();
      jsonata.close();
    },
  });
  return context;
}
