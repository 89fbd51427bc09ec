import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Request } from "../../src/server/request.ts";

const WAYS = {
  "/taken": async (request) => `taken ${request.takeWholeBody() ?? `late ${await text(request)}`}`,
  "/streamed": async (request) => `streamed ${await text(request)}`,
  "/ignored": async () => "ignored",
};
const post = (path, body, length = body.length) =>
  `POST ${path} HTTP/1.1\r\nHost: x\r\nContent-Length: ${length}\r\n\r\n${body}`;

test("a body is taken whole, streamed or ignored, and its connection serves the next request", async () => {
  await using server = createServer({ IncomingMessage: Request }, async (request, response) => {
    await nextTurn();
    response.end(`<${await WAYS[request.url](request)}>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = connect(server.address().port, "127.0.0.1");
  const replies = text(socket);
  const paths = ["/taken", "/streamed", "/ignored", "/streamed", "/taken"];
  socket.write(paths.map((path, at) => post(path, `body ${at}`)).join(""));
  socket.write(post("/streamed", "") + post("/taken", "in ", 6).replace("Host:", "Connection: close\r\nHost:"));
  await new Promise((resolve) => server.on("request", ({ headers }) => headers.connection && resolve()));
  socket.write("two");

  expect((await replies).match(/(?<=<).*?(?=>)/g)).toEqual([
    "taken body 0",
    "streamed body 1",
    "ignored",
    "streamed body 3",
    "taken body 4",
    "streamed ",
    "taken late in two",
  ]);
});
