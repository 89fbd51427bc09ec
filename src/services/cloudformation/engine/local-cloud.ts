// Calls this server's operations for a deployment, with the checks that the wire layer would make.
import { randomUUID } from "node:crypto";
import { ROOT_ARN } from "../../../core/aws/credentials.ts";
import { asMillrace, type Call } from "../../../core/calls/call.ts";
import { dispatchByName, perform } from "../../../core/calls/dispatcher.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { withoutPayloads } from "../../../core/trace/trace.ts";
import type { Cloud, Operation, Outputs, Service } from "../../../deploy/cloud.ts";
import { conform, inputShapeOf } from "../../../deploy/conform.ts";
import type { Properties } from "../../../deploy/values.ts";
import { JSON_NOTATION, type Notation, readDocument } from "../../../wire/document.ts";

const AS_CONFORMED: Notation = {
  ...JSON_NOTATION,
  key: ({ name }) => name,
  readBlob: (bytes) => bytes as Uint8Array,
  readTime: (time) => time as Date,
};

export interface CloudSettings {
  region: string;
  principal: string;
  origin: string;
  /** Calls the built-in service even where `--forward` names another server. */
  isUnforwarded?: boolean;
}

export class LocalCloud implements Cloud {
  readonly region: string;
  readonly #core: Core;
  readonly #settings: CloudSettings;

  constructor(core: Core, settings: CloudSettings) {
    this.region = settings.region;
    this.#core = core;
    this.#settings = settings;
  }

  /** For the values of `--ssm` and `--secret`, which are the server's own. */
  get unforwarded(): LocalCloud {
    return new LocalCloud(this.#core, { ...this.#settings, principal: ROOT_ARN, isUnforwarded: true });
  }

  async isBuiltIn(signingName: string): Promise<boolean> {
    const { registry, forwarder } = this.#core;
    return !forwarder.takes({ signingName }) && registry.apisSignedAs(signingName).length > 0;
  }

  async call<S extends Service, O extends Operation<S>>(
    service: S,
    operation: O,
    input: Properties,
    tx?: Tx,
  ): Promise<Outputs[S][O]> {
    const { region, principal, origin, isUnforwarded } = this.#settings;
    const api = this.#core.registry.api(service);
    const request = readDocument(
      api,
      AS_CONFORMED,
      inputShapeOf(service, operation),
      conform(service, operation, input),
    );
    const call: Call = {
      ...asMillrace(region, tx),
      ...{ principal, origin, requestId: randomUUID(), protocol: "internal" },
      hangUp: () => this.#core.stopping,
    };
    // A request to a custom resource's provider holds its properties, with the values of secrets.
    if (operation === "Invoke" || operation === "Publish")
      call.trace = withoutPayloads(this.#core.tracer.ensure(undefined));
    const reply = isUnforwarded
      ? await perform(this.#core, api, operation, request, call)
      : await dispatchByName(this.#core, service, operation, request, call);
    return (reply ?? {}) as Outputs[S][O];
  }
}
