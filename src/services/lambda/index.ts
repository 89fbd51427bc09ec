import type { Caller } from "../../core/calls/call.ts";
import { bindOperations } from "../../core/calls/operation.ts";
import { authorize } from "../../core/permissions/authorize.ts";
import type { Core, HttpExchange, Service } from "../../core/service.ts";
import { AsyncInvoker } from "./async/async-invoker.ts";
import { deadLetterAttributes } from "./async/destinations.ts";
import { Provisioner } from "./concurrency/provisioner.ts";
import { checkDurableCall } from "./configuration/durable.ts";
import { requireFunction, requireVersion } from "./configuration/lookup.ts";
import { policyOf } from "./configuration/policy.ts";
import { summaryOf } from "./configuration/views.ts";
import type { LambdaContext } from "./context.ts";
import { isError, notFound } from "./errors.ts";
import { Launchers } from "./execution/launchers.ts";
import { thisMachine } from "./execution/machine.ts";
import { EnvironmentPool } from "./execution/pool.ts";
import { Invoker } from "./invocation/invoker.ts";
import { JsonChecker } from "./invocation/json-checker.ts";
import { noteRefusal } from "./invocation/steps.ts";
import { arnOfName, parseFunctionRef } from "./names.ts";
import { declarations, invokeNeed } from "./operations/declarations.ts";
import * as operations from "./operations/index.ts";
import type { LambdaPort, Slot } from "./port.ts";
import { URL_ROUTE } from "./routes.ts";
import { FunctionStore } from "./store/functions.ts";
import { PackageStore } from "./store/packages.ts";
import { urlServer } from "./urls/function-urls.ts";

export async function createService(core: Core): Promise<Service> {
  const logs = await core.registry.port("logs");
  const functions = new FunctionStore(core);
  const packages = new PackageStore(core);
  const launchers = new Launchers(core, packages, logs);
  const pool = new EnvironmentPool(core.clock, thisMachine(), core.log);
  const invoker = new Invoker(core, functions, launchers, pool);
  const asyncInvoker = new AsyncInvoker(core, invoker);
  const provisioner = new Provisioner(core, functions, launchers, pool);
  const context: LambdaContext = { core, functions, packages, invoker, asyncInvoker, json: new JsonChecker() };
  const serveUrl = urlServer(context);
  return {
    operations: bindOperations(context, operations, declarations),
    port: createPort(context),
    resourcePolicy: (arn, tx) => policyOf(functions, arn, tx),
    serveHttp: (exchange) => (exchange.path.startsWith(URL_ROUTE) ? serveUrl(exchange) : serveCode(packages, exchange)),
    start: () => provisioner.start(),
    drain: () => invoker.drain(),
    close() {
      provisioner.close();
      invoker.close();
      pool.close();
      return launchers.close();
    },
  };
}

function createPort({ core, functions, packages, invoker }: LambdaContext): LambdaPort {
  const acquire = async (caller: Caller, name: string, version?: string): Promise<Slot> => {
    try {
      return await invoker.capacity.askAfresh(async () => {
        const callee = await invoker.callees.resolve(parseFunctionRef(caller.region, name), undefined, version);
        return version ? invoker.acquireOne(callee, caller.trace) : invoker.acquire(callee, caller.trace);
      });
    } catch (error) {
      noteRefusal(core, caller, { resource: arnOfName(caller.region, name) }, error);
      throw error;
    }
  };
  return {
    async acquire(caller, name) {
      await authorize(core, caller, [invokeNeed(arnOfName(caller.region, name), caller)]);
      return acquire(caller, name);
    },
    acquireVersion: acquire,
    async findTarget(region, name, tx) {
      const { ref, version } = await invoker.callees.resolve(parseFunctionRef(region, name), tx);
      checkDurableCall(ref, version.settings, false);
      return summaryOf(ref, version);
    },
    deadLetterAttributes,
    linkedCode: (link) => packages.loadLinked(new URL(link).searchParams),
    async unthrottledReservation(region, name) {
      const fn = await requireFunction(functions, parseFunctionRef(region, name), undefined);
      return fn.reserved === 0 ? fn.reservedBeforeThrottle : fn.reserved;
    },
    async describe(region, name, tx) {
      try {
        const ref = parseFunctionRef(region, name);
        return summaryOf(ref, (await requireVersion(functions, ref, tx)).version);
      } catch (error) {
        if (isError(error, "ResourceNotFoundException")) return undefined;
        throw error;
      }
    },
    whenCapacityFrees: async (region, name, signal) => invoker.capacity.wait(parseFunctionRef(region, name), signal),
  };
}

async function serveCode(packages: PackageStore, { query, response }: HttpExchange): Promise<void> {
  const zip = await packages.loadLinked(new URLSearchParams(query));
  if (!zip) throw notFound("This link has expired. Ask for the function or layer again to get a new one.");
  response.writeHead(200, { "content-type": "application/zip", "content-length": zip.length }).end(zip);
}
