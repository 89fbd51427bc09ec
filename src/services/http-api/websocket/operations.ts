// The management API. A connection's ID is unique on the server, so the endpoint's own path does not matter.

import type { Implementation, OperationName } from "../../../core/calls/api.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { toBuffer } from "../../../wire/document.ts";
import type { HttpApiContext } from "../model.ts";
import { type Connection, findConnection } from "./connections.ts";
import { MAX_MESSAGE_BYTES } from "./link.ts";
import { countMessage, stageOf } from "./routing.ts";
import { DELETED } from "./switchboard.ts";

type Serves<Name extends OperationName<"websocket-management">> = Implementation<
  "websocket-management",
  Name,
  HttpApiContext
>;

export const postToConnection: Serves<"PostToConnection"> = async (context, { ConnectionId, Data }, call) => {
  const { switchboard } = context;
  const data = toBuffer(Data);
  if (data.length > MAX_MESSAGE_BYTES)
    throw new AwsError("PayloadTooLargeException", `A message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
  const { connection } = await requireConnection(context, ConnectionId, call);
  const link = switchboard.links.get(ConnectionId);
  if (link?.isFull) throw new AwsError("LimitExceededException", "The client has not read what it was sent before.");
  if (link) link.send(data);
  else if (!(await switchboard.relay(ConnectionId, data, call.tx))) throw gone(ConnectionId);
  const { api, stage } = await stageOf(context, connection);
  if (api && stage) countMessage(api, stage, data);
};

export const getConnection: Serves<"GetConnection"> = async (context, input, call) => {
  const { connection, activeMs } = await requireConnection(context, input.ConnectionId, call);
  return {
    ConnectedAt: new Date(connection.connectedMs),
    LastActiveAt: new Date(activeMs),
    Identity: { SourceIp: connection.sourceIp, UserAgent: connection.userAgent },
  };
};

export const deleteConnection: Serves<"DeleteConnection"> = async (context, { ConnectionId }, call) => {
  const { switchboard } = context;
  await requireConnection(context, ConnectionId, call);
  const link = switchboard.links.get(ConnectionId);
  if (link) await link.close(DELETED);
  else if (!(await switchboard.relay(ConnectionId, null, call.tx))) throw gone(ConnectionId);
};

async function requireConnection(
  { core, switchboard }: HttpApiContext,
  id: string,
  { tx }: Call,
): Promise<{ connection: Connection; activeMs: number }> {
  if (!/^[ -~]{1,128}$/.test(id)) throw new AwsError("BadRequestException", "Invalid connectionId");
  const found = switchboard.links.get(id) ?? (await findConnection(tx ?? core.db, id));
  if (!found) throw gone(id);
  return found;
}

function gone(id: string): AwsError {
  return new AwsError("GoneException", `The connection ${id} is closed, or its $connect route has not yet answered.`);
}
