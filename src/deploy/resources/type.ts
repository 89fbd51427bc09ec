import type { Archive } from "../archive.ts";
import type { Cloud } from "../cloud.ts";
import type { Resource } from "../template/stack.ts";
import type { Properties } from "../values.ts";
import type { TagTarget } from "./tags.ts";

/** A resource as the server has it. */
export interface Physical {
  /** What `Ref` gives. */
  id: string;
  /** What it belongs to, where the `id` is unique only within that. */
  scope?: string;
  /** What `Fn::GetAtt` gives. */
  attributes: Record<string, string | undefined>;
  /** Where a browser or curl reaches it. */
  url?: string | undefined;
  /** For a custom resource or a nested stack, whose attributes are its own choice. */
  data?: Properties | undefined;
}

export interface Deployed extends Physical {
  properties: Properties;
}

/** The code that properties name by its digest. It is kept for as long as a stack names it. */
export interface Archives {
  read(digest: string): Promise<Uint8Array | undefined>;
  add(archive: Archive): void;
  /** Stores what one of Lambda's download links gives, unless the digest is known. */
  keep(digest: string, link: () => Promise<string>): Promise<void>;
}

/** The properties that name a file or an object with a definition. */
export const DEFINITION_LOCATIONS = ["BodyS3Location", "DefinitionS3Location"];

export interface Context {
  cloud: Cloud;
  /** The address by which users reach the server. */
  origin: string;
  archives: Archives;
  /** Reports something about this resource that the user should know. */
  warn(message: string): void;
  /** While an update is undone: what `save` gave before it. */
  saved?: Properties | undefined;
}

export interface PrepareContext extends Context {
  resource: Resource;
  /** Gives the text that one of `DEFINITION_LOCATIONS` names. */
  inputs: { readText(file: string): string };
  skipPart: SkipPart;
}

/** Reports that a part of the resource is left out. */
export type SkipPart = (part: string, reason: string) => void;

/** Gives the names of the skipped resources that a value mentions. */
export type SkippedIn = (value: unknown) => string;

/** Brings a resource from its `previous` properties to those that `deployed` has. */
export type Update = (deployed: Deployed, previous: Properties, context: Context) => Promise<unknown>;

/** How one CloudFormation type maps to operations. Lists of names are separated by spaces. */
export interface ResourceType {
  /** All that CloudFormation takes. A required one ends in `!`. */
  properties?: string;
  attributes?: string;
  /** The property that names it, which is generated where the template leaves it out. */
  name?: {
    property: string;
    maxLength: number;
    /** The property that says where the name is unique. */
    within?: string;
    adjust?(generated: string, properties: Properties): string;
  };
  /** Beside the name, the properties that cannot change. With neither this nor `update`, none can. */
  replacedBy?: string;
  /** The properties whose values can change, but which cannot be added or taken away. */
  replacedByPresence?: string;
  /** What would be lost with it, such as "messages". */
  holds?: string;
  /** For a type of which only some resources hold that: whether this one does. */
  isHolding?(deployed: Deployed, context: Context): boolean | Promise<boolean>;
  /** It goes on working on what it holds. So while it is kept, what it depends on is kept too. */
  keepsWorking?: true;
  /** Its service's name in `--forward`, if what it holds may be on another server. */
  forwardedAs?: string;
  /** Nothing is built on it, and its successor may clash with it. So it goes before that is created. */
  leaf?: true;
  /** Whether a leaf has a place in a stream or in time. No rollback brings that back, so it goes as late as it can. */
  hasPlace?(properties: Properties): boolean;
  /** For such a leaf, the properties with which it does nothing: in a trial, or until the last pass. */
  paused?: Properties;
  /** It is of use even if something that it refers to is skipped. */
  standalone?: true;
  /** The properties that it does without where they refer to something that is skipped. */
  dispensable?: string;
  /** One that exists under its name is taken over: something other than a stack often makes these. */
  adoptable?: true;

  /** Takes out what cannot be served, before a reference in it can get the whole resource skipped. */
  reduce?(properties: Properties, skipPart: SkipPart, skippedIn: SkippedIn): Properties;
  /** Gives the properties as they are recorded, or throws `Skip`. It changes nothing, and may meet pending values. */
  prepare?(properties: Properties, context: PrepareContext): Properties | Promise<Properties>;
  /** At most one call that leaves something behind. Without `read`, it must be safe to repeat. */
  create(properties: Properties, context: Context): Promise<Physical>;
  /** Throws the service's "not found". A type with a `name` needs only the properties. */
  read?(deployed: Deployed, context: Context): Promise<Physical>;
  /** Runs before an update, and notes what its undoing needs and the properties do not tell. */
  save?(deployed: Deployed, context: Context): Promise<Properties>;
  update?(deployed: Deployed, previous: Properties, context: Context): Promise<unknown>;
  /** Settings that have operations of their own. Runs after `create`, with nothing as `previous`, and after `update`. */
  configure?(deployed: Deployed, previous: Properties, context: Context): Promise<unknown>;
  /** Where its `Tags` go. */
  tagged?(deployed: Deployed, context: Context): TagTarget;
  delete(deployed: Deployed, context: Context): Promise<unknown>;
}

export type ResourceTypes = Record<string, ResourceType>;

/** Leaves a resource out, for the reason in its message. The rest of the stack is deployed. */
export class Skip extends Error {}

/** What a `read` throws where the service answers with an empty list. */
export class NotFound extends Error {
  override readonly name = "NotFound";
}

export function physical(id: string | undefined, attributes: Physical["attributes"] = {}, url?: string): Physical {
  return { id: id ?? "", attributes, url };
}
