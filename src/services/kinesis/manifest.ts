import { randomUUID } from "node:crypto";
import type { Api } from "../../core/calls/api.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import type { Manifest } from "../../core/service.ts";
import { MIB } from "../../core/values/sizes.ts";
import { migrations } from "./schema.ts";

export const api: Api = {
  name: "kinesis",
  title: "Kinesis",
  page: "kinesis",
  sdk: "kinesis",
  signingName: "kinesis",
  target: "Kinesis_20131202",
  jsonVersion: "1.1",
  maxBodyBytes: 16 * MIB,
  tasks: { kinesis: "Kinesis" },
  storedOnly: /StreamEncryption$/,
  transactional: /^PutRecords?$/,
  refusesCleanly: true,
};

export const manifest: Manifest = {
  name: "kinesis",
  apis: [api],
  receiver: {
    arnService: "kinesis",
    receive: (core, StreamARN, { body, key = randomUUID() }, caller) =>
      dispatch(core, "kinesis", "PutRecord", { StreamARN, PartitionKey: key, Data: Buffer.from(body) }, caller),
  },
  migrations,
  load: () => import("./index.ts"),
};

declare module "../../core/calls/api.ts" {
  interface Sdks {
    kinesis: typeof import("@aws-sdk/client-kinesis");
  }
}
