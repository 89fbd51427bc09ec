// Clients that leave at once, which may be before the server has begun their request.
import { once } from "node:events";
import { connect } from "node:net";
import { SQS } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Exchange } from "../../src/server/exchange.ts";
import { startTestServer } from "../support/server.ts";

const [DATA, HEADERS, RST_STREAM, SETTINGS] = [0, 1, 3, 4];
const [END_HEADERS, CANCEL] = [4, 8];
const PREFACE = Buffer.concat([Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), frame(SETTINGS, 0, 0, [])]);

function frame(type, flags, stream, payload) {
  return Buffer.from([0, payload.length >> 8, payload.length, type, flags, 0, 0, 0, stream, ...payload]);
}

/** Node's client would not send a request and its cancellation in one packet. */
function cancelledRequest(headers, body) {
  const sized = (text) => [text.length, ...Buffer.from(text)];
  const all = { ":scheme": "http", ":authority": "localhost", ...headers };
  const block = Object.entries(all).flatMap(([name, value]) => [0, ...sized(name), ...sized(value)]);
  return Buffer.concat([
    frame(HEADERS, END_HEADERS, 1, block),
    frame(DATA, 0, 1, Buffer.from(body)),
    frame(RST_STREAM, 0, 1, [0, 0, 0, CANCEL]),
  ]);
}

async function open({ endpoint }) {
  const socket = connect(Number(new URL(endpoint).port), "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket.on("error", () => {}).resume();
}

test.each(["first", "second"])("an HTTP/2 request cancelled in the %s packet gives its room back", async (packet) => {
  await using server = await startTestServer();
  const finish = vi.spyOn(Exchange.prototype, "finish");
  onTestFinished(() => finish.mockRestore());
  const request = cancelledRequest({ ":method": "POST", ":path": "/", "x-amz-target": "AmazonSQS.ListQueues" }, "{");
  const socket = await open(server);
  socket.write(packet === "first" ? Buffer.concat([PREFACE, request]) : PREFACE);
  await once(socket, "data");
  if (packet === "second") socket.write(request);
  await vi.waitFor(() => expect(finish).toHaveBeenCalledOnce(), { timeout: 5000 });
  expect(server.logLines.join("")).not.toContain("ERROR");
});

test.each(["end", "destroy"])("a whole HTTP/1.1 request is carried out though its client calls %s", async (leave) => {
  await using server = await startTestServer();
  const sqs = server.client(SQS);
  await sqs.listQueues({});
  const body = JSON.stringify({ QueueName: "q" });
  const head = `POST / HTTP/1.1\r\nhost: localhost\r\nx-amz-target: AmazonSQS.CreateQueue\r\ncontent-length: ${body.length}`;
  const socket = await open(server);
  socket.write(`${head}\r\n\r\n${body}`);
  socket[leave]();
  await vi.waitFor(async () => expect((await sqs.listQueues({})).QueueUrls).toHaveLength(1));
});
