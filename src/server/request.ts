import { IncomingMessage } from "node:http";

/** A request over HTTP/1, as Node's parser makes and fills it. */
export class Request extends IncomingMessage {
  declare offersUpgrade: boolean;
  /** A body that came in one piece. It enters the stream only if someone reads that. */
  #wholeBody: Buffer | undefined;
  #isHeldBack = false;
  #hasReader = false;

  /** Node takes every request with an Upgrade header off the HTTP path. Clients that only offer HTTP/2 that way must stay on it. */
  get upgrade(): boolean {
    if (!this.offersUpgrade || this.method !== "GET") return this.method === "CONNECT";
    return this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(value: boolean) {
    this.offersUpgrade = value;
  }

  /** The body, if it came in one piece. Passing it through the stream would add a fifth to a light call's CPU time. */
  takeWholeBody(): Buffer | undefined {
    const body = this.#wholeBody;
    this.#wholeBody = undefined;
    // Or Node would drain the stream once the reply is sent.
    if (body) super._read(0);
    return body;
  }

  override push(piece: Buffer | null): boolean {
    if (piece && !this.#hasReader && piece.length === Number(this.headers["content-length"])) {
      this.#wholeBody = piece;
      this.#isHeldBack = true;
    }
    return this.#isHeldBack || super.push(piece);
  }

  override _read(size: number): void {
    this.#hasReader = true;
    super._read(size);
    if (!this.#isHeldBack) return;
    this.#isHeldBack = false;
    if (this.#wholeBody) super.push(this.#wholeBody);
    this.#wholeBody = undefined;
    super.push(null);
  }
}
