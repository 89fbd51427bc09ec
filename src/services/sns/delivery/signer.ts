import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { promisify } from "node:util";
import { LRUCache } from "lru-cache";
import type { Tx } from "../../../core/database/types.ts";
import { lazyImport } from "../../../core/machine/descriptors.ts";
import type { Core } from "../../../core/service.ts";
import { initSetting, readSetting } from "../../../core/settings.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import { CERTIFICATE_PATH } from "../routes.ts";

const loadSigningKey = lazyImport(() => import("./signing-key.ts"));
const loadSelfSigned = lazyImport(() => import("selfsigned"));

const KEY_BITS = 2048;
const KEY_ID_CHARS = 32;
const CERTIFICATE_DAYS = 20 * 365;
const MAX_REMEMBERED = 4096;

export interface Seal {
  signature: string;
  certificatePath: string;
}

/** As long as a real one, for measuring an envelope without signing it. */
export const BLANK_SEAL: Seal = {
  signature: Buffer.alloc(KEY_BITS / 8).toString("base64"),
  certificatePath: `${CERTIFICATE_PATH}${"0".repeat(KEY_ID_CHARS)}.pem`,
};

interface SigningKey {
  privateKey: KeyObject;
  publicPem: string;
  certificatePath: string;
}

/** Signs with the store's one key, which is made on first use. The same text always gets the same signature. */
export class Signer {
  readonly #core: Core;
  /** All subscribers of a message share its signature. By the digest of the text. */
  readonly #recent = new LRUCache<string, Promise<Buffer>>({ max: MAX_REMEMBERED });
  #key: SigningKey | undefined;
  #loading: Promise<SigningKey> | undefined;

  constructor(core: Core) {
    this.#core = core;
  }

  /** Making a key takes a moment, which the first delivery should not have to wait for. */
  prepare(): void {
    this.#load().catch((error) => this.#core.log.debug(`Cannot prepare the signing key: ${error}`));
  }

  /** Works on the thread pool, except inside a transaction, which may wait for nothing. */
  async seal(text: string, signatureVersion: string, tx?: Tx): Promise<Seal> {
    const { privateKey, certificatePath } =
      this.#key ?? (tx ? tx.restartAfter(() => this.#load()) : await this.#load());
    const algorithm = signatureVersion === "2" ? "sha256" : "sha1";
    const data = Buffer.from(text);
    const signature = tx ? sign(algorithm, data, privateKey) : await this.#signOnce(algorithm, data, privateKey);
    return { signature: signature.toString("base64"), certificatePath };
  }

  /** The X.509 certificate in PEM, if the path is its own. */
  async certificateAt(path: string): Promise<string | undefined> {
    const key = await this.#load();
    if (path !== key.certificatePath) return undefined;
    return this.#stored("sns.certificate", () => issueCertificate(key));
  }

  #signOnce(algorithm: string, data: Buffer, privateKey: KeyObject): Promise<Buffer> {
    const digest = createHash("sha256").update(algorithm).update(data).digest("base64");
    let signing = this.#recent.get(digest);
    if (!signing) {
      signing = this.#core.activity.track(promisify(sign)(algorithm, data, privateKey));
      this.#recent.set(digest, signing);
    }
    return signing;
  }

  #load(): Promise<SigningKey> {
    this.#loading ??= this.#core.activity.track(this.#stored("sns.signing-key", generateKey)).then(
      (pem) => {
        this.#key = openKey(pem);
        return this.#key;
      },
      (error) => {
        this.#loading = undefined;
        throw error;
      },
    );
    return this.#loading;
  }

  /** When nodes make the value at the same time, all take the one that was stored first. */
  async #stored(name: string, make: () => Promise<string>): Promise<string> {
    const { db } = this.#core;
    const stored = await readSetting(db, name);
    if (stored !== undefined) return stored;
    const made = await make();
    return db.transact((tx) => initSetting(tx, name, made));
  }
}

async function generateKey(): Promise<string> {
  return privatePem(await (await loadSigningKey()).generateSigningKey(KEY_BITS));
}

function privatePem(key: KeyObject): string {
  return key.export({ type: "pkcs8", format: "pem" }).toString();
}

function openKey(pem: string): SigningKey {
  const privateKey = createPrivateKey(pem);
  const publicPem = createPublicKey(privateKey).export({ type: "spki", format: "pem" }).toString();
  // Verifiers keep certificates by URL, so another key must have another one.
  const id = createHash("sha256").update(publicPem).digest("hex").slice(0, KEY_ID_CHARS);
  return { privateKey, publicPem, certificatePath: `${CERTIFICATE_PATH}${id}.pem` };
}

async function issueCertificate({ privateKey, publicPem }: SigningKey): Promise<string> {
  const { generate } = await loadSelfSigned();
  // Verifiers go by real time, wherever the server's clock has been moved.
  const nowMs = Date.now();
  const { cert } = await generate([{ name: "commonName", value: "Millrace SNS" }], {
    algorithm: "sha256",
    keyPair: { privateKey: privatePem(privateKey), publicKey: publicPem },
    notBeforeDate: new Date(nowMs - DAY_MS),
    notAfterDate: new Date(nowMs + CERTIFICATE_DAYS * DAY_MS),
    extensions: [{ name: "keyUsage", digitalSignature: true, critical: true }],
  });
  return cert;
}
