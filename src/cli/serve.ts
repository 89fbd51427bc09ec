import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import type { Store } from "../core/config.ts";
import { clientEnvFor, DUMMY_KEYS } from "../server/client-settings.ts";
import { resolveConfig } from "../server/options.ts";
import { type Server, startServer } from "../server/server.ts";
import { addServerFlags, serverOptionsFrom } from "./server-flags.ts";
import { exportLines } from "./shell.ts";

/** The check starts a process, which would hold up the first requests. */
const SANDBOX_CHECK_DELAY_MS = 200;

export function addServeCommand(program: Command): void {
  const command = program.command("serve").description("start the server");
  addServerFlags(command).action(async () => void (await serveFromFlags(command)));
}

export interface ServeSettings {
  region?: string;
  /** Keeps stdout free. */
  quiet?: boolean;
  /** Runs once the port is open. Until it ends, health answers 503 and the server is not announced. */
  prepare?(server: Server): Promise<void>;
}

/** Starts a server from `addServerFlags`, says where it is, and stops it on a signal. */
export async function serveFromFlags(
  command: Command,
  { region, quiet, prepare }: ServeSettings = {},
): Promise<Server> {
  const server = await startServer(resolveConfig(serverOptionsFrom(command)), prepare);
  warmUpSooner();
  const { config, log, publicEndpoint } = server.node.core;
  // Whoever read our output may go away, as with `| head`. That is no reason to stop serving.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  stopOnSignal(server);
  // All state is in the database, so one piece of background work that failed is no reason to drop every caller.
  process.on("unhandledRejection", (error) => log.error("Background work failed", error));
  process.on("uncaughtException", (error) => log.error("Background work failed", error));
  const env = clientEnvFor(publicEndpoint, config.keys.length === 0 ? DUMMY_KEYS : undefined, region);
  (quiet ? process.stderr : process.stdout).write(
    `Millrace is ready at ${server.endpoint}, with its data ${describeStore(config.store)}.\nIts console is at ${publicEndpoint}/console/\n\n${exportLines(env)}\n`,
  );
  if (config.chaos) log.warn(`Chaos is on. Repeat this run with --chaos-seed ${config.chaos.seed}.`);
  // Should this check fail, the first cold start makes its own.
  sleep(SANDBOX_CHECK_DELAY_MS)
    .then(async () => (await import("../services/lambda/sandbox/probe.ts")).checkSandbox(server.node.core))
    .catch(() => {});
  return server;
}

/** Most servers are young, and V8's defaults suit old ones. Called before the start, it makes Node's `nextTick` slow for good. */
function warmUpSooner(): void {
  // V8 then learns from a function's first call, not its eighth. That makes the first replies a quarter quicker.
  setFlagsFromString("--no-lazy-feedback-allocation");
  // Later versions decide by other flags when to optimize.
  if (!process.versions.node.startsWith("20.")) return;
  // It then optimizes sooner, and in smaller pieces, which makes workflows that call functions a fifth quicker.
  setFlagsFromString("--interrupt-budget=10000 --max-inlined-bytecode-size=100");
}

function describeStore(store: Store): string {
  if (store.kind === "folder") return `in ${store.path}`;
  return store.kind === "memory" ? "in memory only" : "in PostgreSQL";
}

function stopOnSignal(server: Server): void {
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, async () => {
      if (stopping) process.exit(128 + constants.signals[signal]);
      stopping = true;
      server.node.core.log.info("Stopping once running work has ended. Signal again to stop at once.");
      await server.node.drain();
      await server.close();
      process.exit(0);
    });
  }
}
