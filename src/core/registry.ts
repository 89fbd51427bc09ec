import type { Api } from "./calls/api.ts";
import type { Operation } from "./calls/operation.ts";
import type { Tx } from "./database/types.ts";
import { AwsError } from "./errors.ts";
import { checkRoomForImport } from "./machine/descriptors.ts";
import type { Core, Manifest, Service } from "./service.ts";

const TOPIC = "services";

/** Each service's `port.ts` adds its own entry. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Ports {}

/** Loads services on first use, and finds their operations and ports. */
export class Registry {
  readonly manifests: readonly Manifest[];
  readonly apis: readonly Api[];
  readonly #core: () => Core;
  readonly #apisBySigningName = new Map<string, Api[]>();
  readonly #loading = new Map<string, Promise<Service>>();
  readonly #loaded = new Map<string, Service>();
  readonly #operations = new Map<string, Map<string, Operation>>();
  #closed = false;

  constructor(manifests: readonly Manifest[], core: () => Core) {
    this.manifests = manifests;
    this.apis = manifests.flatMap(({ apis = [] }) => apis);
    for (const api of this.apis)
      this.#apisBySigningName.set(api.signingName, [...this.apisSignedAs(api.signingName), api]);
    this.#core = core;
  }

  /** Empty for a service that Millrace does not serve. */
  apisSignedAs(signingName: string): readonly Api[] {
    return this.#apisBySigningName.get(signingName) ?? [];
  }

  api(name: string): Api {
    const api = this.apis.find((one) => one.name === name);
    if (!api) throw new Error(`There is no API named ${name}.`);
    return api;
  }

  /** The service that takes deliveries to the ARNs of `arnService`. */
  receiverOf(arnService: string | undefined): Manifest | undefined {
    return this.manifests.find(({ receiver }) => receiver && receiver.arnService === arnService);
  }

  /** Inside a transaction, pass it: loading a service then restarts the transaction. */
  async port<Name extends keyof Ports>(name: Name, tx?: Tx): Promise<Ports[Name]> {
    return (this.#loaded.get(name) ?? (await this.service(name, tx))).port as Ports[Name];
  }

  peekOperation(api: string, name: string): Operation | undefined {
    return this.#operations.get(api)?.get(name);
  }

  async operation(api: string, name: string, tx?: Tx): Promise<Operation> {
    const owner =
      this.manifests.find(({ takesOver }) => takesOver?.api === api && takesOver.operations.test(name)) ??
      this.manifests.find(({ apis }) => apis?.some((one) => one.name === api));
    const operation = (await this.service(owner?.name ?? api, tx)).operations?.get(name);
    if (!operation) throw new AwsError("UnsupportedOperation", `Millrace does not support the operation ${name}.`);
    this.#operations.set(api, (this.#operations.get(api) ?? new Map()).set(name, operation));
    return operation;
  }

  async service(name: string, tx?: Tx): Promise<Service> {
    const loaded = this.#loaded.get(name);
    if (loaded) return loaded;
    if (tx) tx.restartAfter(() => this.service(name));
    let loading = this.#loading.get(name);
    if (!loading) {
      loading = this.#core().activity.track(this.#load(name));
      this.#loading.set(name, loading);
      loading.catch(() => this.#loading.delete(name));
    }
    return loading;
  }

  /** Has every node load the service, which now has background work. */
  announce(tx: Tx, name: string): void {
    this.#core().signals.afterCommit(tx, TOPIC, name);
  }

  /** Loads the services that have background work, now and whenever one gets some. */
  async start(): Promise<void> {
    const { signals, log } = this.#core();
    signals.on(TOPIC, (name) => {
      const loading = name === undefined ? this.#loadPending() : this.service(name);
      loading.catch((error) => log.debug(`Cannot load a service: ${error}`));
    });
    await this.#loadPending();
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#loaded.values()].map((service) => service.drain?.()));
  }

  /** In the order of the manifests, so that those that take others' last words (logs) can come last. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#loading.values());
    for (const { name } of this.manifests) {
      try {
        await this.#loaded.get(name)?.close?.();
      } catch (error) {
        this.#core().log.error(`Cannot close ${name}`, error);
      }
    }
  }

  async #loadPending(): Promise<void> {
    for (const { name, pendingWork } of this.manifests) {
      if (pendingWork && !this.#loaded.has(name) && (await this.#core().db.get(pendingWork))) await this.service(name);
    }
  }

  async #load(name: string): Promise<Service> {
    const manifest = this.manifests.find((one) => one.name === name);
    if (!manifest) throw new Error(`There is no service named ${name}.`);
    checkRoomForImport();
    const { createService } = await manifest.load();
    if (this.#closed) throw new Error("The server has stopped.");
    const core = this.#core();
    const service = await createService(core);
    this.#loaded.set(name, service);
    // Not awaited: services may start by calling each other.
    if (service.start)
      core.activity.track(service.start()).catch((error) => core.log.error(`Cannot start ${name}`, error));
    return service;
  }
}
