import { setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Credentials } from "../core/aws/credentials.ts";
import { Forwarder } from "../core/calls/forwarder.ts";
import { Chaos } from "../core/chaos.ts";
import type { Config, Store } from "../core/config.ts";
import { Activity } from "../core/coordination/activity.ts";
import { Leases } from "../core/coordination/leases.ts";
import { Signals } from "../core/coordination/signals.ts";
import { dropTables, migrate } from "../core/database/migrations.ts";
import { FILES_FOLDER, openSqlite } from "../core/database/sqlite-open.ts";
import type { Database } from "../core/database/types.ts";
import { Jobs } from "../core/jobs/jobs.ts";
import { Log } from "../core/log.ts";
import { Meter } from "../core/meter/meter.ts";
import { Registry } from "../core/registry.ts";
import type { Core } from "../core/service.ts";
import { Clock } from "../core/time/clock.ts";
import { Tracer } from "../core/trace/tracer.ts";
import { COMPONENTS, MANIFESTS } from "../services/catalog.ts";
import { Scratch } from "./scratch.ts";
import { openClockState, TimeTravel } from "./time-travel.ts";

/** The core and the services on one store, without a port. */
export interface Node {
  core: Core;
  timeTravel: TimeTravel;
  /** Begins background work. The core's endpoints must be set by then. */
  start(): Promise<void>;
  /** Starts no more background work, and waits for what is running. */
  drain(): Promise<void>;
  /** Ends at once. Work that is cut off is taken up again as after a crash. */
  close(): Promise<void>;
}

export async function openDatabase(store: Store, activity: Activity, log: Log): Promise<Database> {
  if (store.kind !== "postgres") return openSqlite(store.kind === "folder" ? store.path : undefined, activity, log);
  return (await import("../core/database/postgres.ts")).openPostgres(store.url, activity, log);
}

/** With `erase` the store starts empty. One in memory may start from an `image` instead. */
export async function openNode(
  config: Config,
  { erase, image }: { erase?: boolean; image?: Buffer } = {},
): Promise<Node> {
  const log = new Log(config.logLevel, config.writeLog);
  const activity = new Activity();
  const db = await (image ? openSqlite(image, activity, log) : openDatabase(config.store, activity, log));
  try {
    if (erase) await dropTables(db, COMPONENTS);
    if (erase && config.store.kind === "folder")
      rmSync(join(config.store.path, FILES_FOLDER), { recursive: true, force: true });
    await migrate(db, COMPONENTS);
    const clock = new Clock(activity, await openClockState(db, config.clock === "manual"), log);
    const node = assemble({ config, log, activity, db, clock });
    await node.core.leases.join().catch((error) => {
      clock.close();
      throw error;
    });
    return node;
  } catch (error) {
    await db.close();
    throw error;
  }
}

function assemble(base: Pick<Core, "config" | "log" | "activity" | "db" | "clock">): Node {
  const { config, log, db, clock } = base;
  const stop = new AbortController();
  const stopping = stop.signal;
  setMaxListeners(0, stopping);
  const scratch = new Scratch(config.store);
  const signals = new Signals(log);
  const leases = new Leases(db, signals, log);
  const registry = new Registry(MANIFESTS, () => core);
  const loadHandler = (kind: string): Promise<unknown> => registry.service(kind.slice(0, kind.indexOf(".")));
  const jobs = new Jobs({ ...base, leases, stopping, loadHandler }, signals);
  const core: Core = {
    ...base,
    signals,
    leases,
    registry,
    jobs,
    stopping,
    meter: new Meter(db, clock, log, () => registry.service("metrics")),
    tracer: new Tracer(clock, log, async (...batch) => (await registry.port("traces")).store(...batch)),
    chaos: new Chaos(log, config.chaos),
    credentials: new Credentials(config.keys),
    forwarder: new Forwarder(config.forward),
    localEndpoint: "",
    publicEndpoint: "",
    scratchDir: () => scratch.path(),
  };

  const timeTravel = new TimeTravel(core);

  return {
    core,
    timeTravel,

    async start() {
      if (config.store.kind === "postgres") {
        const { PostgresRelay } = await import("../core/database/postgres-relay.ts");
        const relay = new PostgresRelay(config.store.url, signals, log);
        signals.relay = relay;
        await relay.connect();
      }
      timeTravel.start();
      await jobs.start();
      await registry.start();
    },

    async drain() {
      stop.abort();
      const running = jobs.running().map(([kind, count]) => `${count} ${kind}`);
      if (running.length > 0) log.info(`Waiting for running jobs: ${running.join(", ")}.`);
      await Promise.all([jobs.drain(), leases.drain(), registry.drain()]);
    },

    async close() {
      stop.abort();
      // Not awaited: these stop the claiming at once, and whatever still runs fails on the closed database.
      void Promise.allSettled([jobs.drain(), leases.drain()]);
      const steps: Record<string, () => unknown> = {
        "store the last traces": () => core.tracer.close(),
        "close the services": () => registry.close(),
        "close forwarded connections": () => core.forwarder.close(),
        "store the time": () => timeTravel.close(),
        "stop the clock": () => clock.close(),
        "store the last metrics": () => core.meter.flush(),
        "hand this node's work over": () => leases.leave(),
        "stop listening to other nodes": () => signals.relay?.close(),
        // Before the data folder is unlocked, as the next server makes its scratch folder in the same place.
        "remove the scratch folder": () => scratch.remove(),
      };
      for (const [task, step] of Object.entries(steps)) {
        try {
          await step();
        } catch (error) {
          log.error(`Cannot ${task}`, error);
        }
      }
      log.silence();
      await db.close();
    },
  };
}
