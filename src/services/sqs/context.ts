import type { Implementation, OperationName } from "../../core/calls/api.ts";
import { coalesce } from "../../core/database/coalesce.ts";
import type { Tx } from "../../core/database/types.ts";
import type { AwsError } from "../../core/errors.ts";
import type { Core } from "../../core/service.ts";
import { Fairness } from "./messages/fairness.ts";
import { QueueWork, type SqsParts } from "./messages/queue-work.ts";
import { type Received, type ReceiveRequest, receiveMessages } from "./messages/receive.ts";
import { type SendRequest, type SendResult, sendMessages } from "./messages/send.ts";
import { changeVisibilities, deleteMessages, type SettleRequest, type SettleResult } from "./messages/settle.ts";
import { Queues } from "./queues.ts";
import { WaitingRooms } from "./waiting-rooms.ts";

/** Concurrent calls share their statements. A refusal is a result, so that it does not undo the others' work. */
type Shared<Request, Result> = (request: Request, tx?: Tx) => Promise<Result>;

export interface SqsContext extends SqsParts {
  fairness: Fairness;
  send: Shared<SendRequest, SendResult>;
  receive: Shared<ReceiveRequest, Received | AwsError>;
  delete: Shared<SettleRequest, SettleResult>;
  changeVisibility: Shared<SettleRequest, SettleResult>;
}

export type Serves<Name extends OperationName<"sqs">> = Implementation<"sqs", Name, SqsContext>;

export function createContext(core: Core): SqsContext {
  const queues = new Queues(core);
  const parts = { core, queues, rooms: new WaitingRooms({ core, queues }) };
  const fairness = new Fairness();
  const share = <Request, Result>(
    serve: (work: QueueWork, all: Request[]) => Promise<Result[]>,
  ): Shared<Request, Result> =>
    coalesce(core.db, (tx, requests: Request[]) => QueueWork.run(parts, tx, (work) => serve(work, requests)));
  return {
    ...parts,
    fairness,
    send: share(sendMessages),
    receive: share((work, requests: ReceiveRequest[]) => receiveMessages(work, fairness, requests)),
    delete: share(deleteMessages),
    changeVisibility: share(changeVisibilities),
  };
}
