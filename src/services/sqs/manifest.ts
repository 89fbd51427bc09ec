import type { Api } from "../../core/calls/api.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import type { Manifest } from "../../core/service.ts";
import { MIB } from "../../core/values/sizes.ts";
import { unlessRefused } from "./errors.ts";
import { migrations } from "./schema.ts";

export const api: Api = {
  name: "sqs",
  title: "SQS",
  page: "sqs",
  sdk: "sqs",
  signingName: "sqs",
  target: "AmazonSQS",
  jsonVersion: "1.0",
  query: { version: "2012-11-05", xmlns: "http://queue.amazonaws.com/doc/2012-11-05/" },
  maxBodyBytes: 12 * MIB,
  tasks: { sqs: "Sqs" },
  transactional: /^(?:Send|Delete)Message|^ChangeMessageVisibility/,
  refusesCleanly: true,
};

export const manifest: Manifest = {
  name: "sqs",
  apis: [api],
  receiver: {
    arnService: "sqs",
    // `settings.draftBytes` marks a draft from SNS, which only the port takes.
    receive: async (core, QueueUrl, { body, attributes, groupId, deduplicationId, settings }, caller) => {
      if (typeof settings?.draftBytes === "number") {
        const draft = { queueArn: QueueUrl, body: body.toString(), draftBytes: settings.draftBytes, groupId, caller };
        const port = await core.registry.port("sqs", caller.tx);
        return unlessRefused((await core.db.transact((tx) => port.deliver(tx, [draft]), caller.tx))[0]);
      }
      const message = { MessageBody: body.toString(), MessageAttributes: attributes };
      const order = { MessageGroupId: groupId, MessageDeduplicationId: deduplicationId };
      return dispatch(core, "sqs", "SendMessage", { QueueUrl, ...message, ...order }, caller);
    },
  },
  migrations,
  load: () => import("./index.ts"),
};

declare module "../../core/calls/api.ts" {
  interface Sdks {
    sqs: typeof import("@aws-sdk/client-sqs");
  }
}
