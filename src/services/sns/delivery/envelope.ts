// The JSON documents that subscribers get.
//
// A signature costs several times as much as all the rest of a publish. So a queue is given a draft, which holds all
// that the envelope depends on, and has it completed whenever the message is read.
import type { Tx } from "../../../core/database/types.ts";
import type { EnvelopeAttributes, Message } from "../publishing/message.ts";
import { BLANK_SEAL, type Seal, type Signer } from "./signer.ts";

const UUID_CHARS = 36;
const BLANK_UUID = "0".repeat(UUID_CHARS);
/** A signed envelope without its content, and with an empty origin and ARN. */
const BLANK_ENVELOPE_BYTES =
  notificationEnvelope(
    { id: BLANK_UUID, topicArn: "", text: "", timestampMs: 0, signatureVersion: "1" },
    { uuid: BLANK_UUID, origin: "" },
    BLANK_SEAL,
  ).length - toJson("").length;

type Notification = Omit<Message, "bytes">;

type OwnFields = [origin: string, topicArn: string, id: string, timestampMs: number, signatureVersion: string];

/** Follows the subscription's id in a draft. Queues store drafts, so this may only ever grow at its end. */
type DraftFields = [...OwnFields, text: string, subject: string | null, attributes: EnvelopeAttributes | null];

export interface Confirmation {
  type: "SubscriptionConfirmation" | "UnsubscribeConfirmation";
  id: string;
  timestampMs: number;
  token: string;
}

/** Who gets an envelope, and the address on which its links are built. */
export interface Addressee {
  uuid: string;
  origin: string;
}

export function sealNotification(signer: Signer, message: Notification, tx?: Tx): Promise<Seal> {
  const text = textToSign({
    Message: message.text,
    MessageId: message.id,
    Subject: message.subject,
    Timestamp: new Date(message.timestampMs).toISOString(),
    TopicArn: message.topicArn,
    Type: "Notification",
  });
  return signer.seal(text, message.signatureVersion, tx);
}

/** Messages of FIFO topics have no seal, nor have those for Firehose. */
export function notificationEnvelope(message: Notification, to: Addressee, seal: Seal | undefined): string {
  return toJson({
    Type: "Notification",
    MessageId: message.id,
    SequenceNumber: message.sequenceNumber,
    TopicArn: message.topicArn,
    Subject: message.subject,
    Message: message.text,
    Timestamp: new Date(message.timestampMs).toISOString(),
    SignatureVersion: seal && message.signatureVersion,
    Signature: seal?.signature,
    SigningCertURL: seal && to.origin + seal.certificatePath,
    UnsubscribeURL: unsubscribeUrl(message, to),
    MessageAttributes: message.attributes,
  });
}

export function lambdaEvent(message: Notification, to: Addressee, seal: Seal): string {
  const Sns = {
    Type: "Notification",
    MessageId: message.id,
    TopicArn: message.topicArn,
    Subject: message.subject ?? null,
    Message: message.text,
    Timestamp: new Date(message.timestampMs).toISOString(),
    SignatureVersion: message.signatureVersion,
    Signature: seal.signature,
    SigningCertUrl: to.origin + seal.certificatePath,
    UnsubscribeUrl: unsubscribeUrl(message, to),
    MessageAttributes: message.attributes ?? {},
  };
  const EventSubscriptionArn = `${message.topicArn}:${to.uuid}`;
  return JSON.stringify({ Records: [{ EventSource: "aws:sns", EventVersion: "1.0", EventSubscriptionArn, Sns }] });
}

export async function confirmationEnvelope(
  signer: Signer,
  { type, id, timestampMs, token }: Confirmation,
  { topicArn, signatureVersion }: Pick<Message, "topicArn" | "signatureVersion">,
  to: Addressee,
  tx?: Tx,
): Promise<string> {
  const fields = {
    Type: type,
    MessageId: id,
    Token: token,
    TopicArn: topicArn,
    Message:
      type === "SubscriptionConfirmation"
        ? `You have chosen to subscribe to the topic ${topicArn}.\n` +
          "To confirm the subscription, visit the SubscribeURL included in this message."
        : `You have chosen to deactivate subscription ${topicArn}:${to.uuid}.\n` +
          "To cancel this operation and restore the subscription, visit the SubscribeURL included in this message.",
    SubscribeURL: confirmUrl(topicArn, token, to.origin),
    Timestamp: new Date(timestampMs).toISOString(),
  };
  const { signature, certificatePath } = await signer.seal(textToSign(fields), signatureVersion, tx);
  return JSON.stringify({
    ...fields,
    SignatureVersion: signatureVersion,
    Signature: signature,
    SigningCertURL: to.origin + certificatePath,
  });
}

/** The part of a draft that all subscribers share, and the size that the finished envelope will have. */
export interface Draft {
  shared: string;
  bodyBytes: number;
}

/** What the user wrote is turned into JSON once, to be stored and measured. Writing the envelope would take a tenth of a publish. */
export function draftOf(message: Notification, { origin }: Addressee): Draft {
  const { topicArn, id, timestampMs, signatureVersion } = message;
  const own: OwnFields = [origin, topicArn, id, timestampMs, signatureVersion];
  const text = toJson(message.text);
  const subject = message.subject === undefined ? undefined : toJson(message.subject);
  const attributes = message.attributes && toJson(message.attributes);
  const contentBytes =
    Buffer.byteLength(text) + memberBytes("Subject", subject) + memberBytes("MessageAttributes", attributes);
  return {
    shared: [JSON.stringify(own).slice(0, -1), text, subject ?? "null", `${attributes ?? "null"}]`].join(),
    bodyBytes: BLANK_ENVELOPE_BYTES + 2 * (Buffer.byteLength(origin) + topicArn.length) + contentBytes,
  };
}

function memberBytes(name: string, json: string | undefined): number {
  return json === undefined ? 0 : Buffer.byteLength(`,"${name}":${json}`);
}

export function draftBody(draft: Draft, uuid: string): string {
  return uuid + draft.shared;
}

export async function completeDraft(signer: Signer, body: string, tx?: Tx): Promise<string> {
  const fields: DraftFields = JSON.parse(body.slice(UUID_CHARS));
  const [origin, topicArn, id, timestampMs, signatureVersion, text, subject, attributes] = fields;
  const message = {
    topicArn,
    id,
    timestampMs,
    signatureVersion,
    text,
    subject: subject ?? undefined,
    attributes: attributes ?? undefined,
  };
  const seal = await sealNotification(signer, message, tx);
  return notificationEnvelope(message, { uuid: body.slice(0, UUID_CHARS), origin }, seal);
}

export function confirmUrl(topicArn: string, token: string, origin: string): string {
  return `${origin}/?Action=ConfirmSubscription&TopicArn=${topicArn}&Token=${token}`;
}

export function unsubscribeUrl({ topicArn }: Notification, { origin, uuid }: Addressee): string {
  return `${origin}/?Action=Unsubscribe&SubscriptionArn=${topicArn}:${uuid}`;
}

function toJson(value: object | string): string {
  // These two are the only characters that JSON leaves bare and a queue's message may not hold.
  return JSON.stringify(value).replace(/[\ufffe\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

function textToSign(fields: Record<string, string | undefined>): string {
  const names = Object.keys(fields).sort();
  return names.map((name) => (fields[name] === undefined ? "" : `${name}\n${fields[name]}\n`)).join("");
}
