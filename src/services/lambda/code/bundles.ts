// Unpacked code on this node's disk. A bundle is laid out like Lambda's /var, which it becomes where mounts work:
//
//   task/           the function
//   opt/            a link to its layers, merged
//   node_modules/   links to the AWS SDK and to the layers' packages
//   ca.pem          with TLS, the server's certificate
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { packageFile } from "../../../core/machine/package-files.ts";
import { runtimeFamily } from "../configuration/runtime-names.ts";
import type { Hidden } from "../sandbox/paths.ts";
import { writeConfinedRoot } from "../sandbox/root.ts";
import { unpackArchives } from "./archive.ts";
import type { Interpreter } from "./interpreters.ts";
import { writeMountTable } from "./mounts.ts";
import { linkNodeModules, sdkFolders } from "./node-modules.ts";

/** An update lets go of the old code before the new is unpacked, and usually keeps the layers. */
const LAYERS_LINGER_MS = 60_000;
/** An empty file that is written first and never read, so that a cleaner of old files takes it before any other. */
const MARKER = "unpacked";

export interface BundleRecipe {
  /** Digests of the stored packages. */
  code: string;
  layers: string[];
  runtime: string;
  interpreter: Interpreter | undefined;
  tmpMb: number;
  mounted: boolean;
  /** Set if its environments are confined. */
  hidden: Hidden | undefined;
}

interface Folder {
  root: string;
  /** False once a cleaner has removed any of it. */
  isWhole(): boolean;
  release(): void;
}

export interface Bundle extends Folder {
  /** The bundle, its code and its layers, as the function sees them. */
  seenRoot: string;
  taskRoot: string;
  optRoot: string;
}

interface SharedFolder {
  root: string;
  built: Promise<void>;
  users: number;
}

/** Shares unpacked code among the versions that run it, and unpacked layers among the bundles that have them. */
export class Bundles {
  readonly #folder: string;
  readonly #loadPackage: (digest: string) => Promise<Buffer>;
  readonly #certificates: string | undefined;
  readonly #inUse = new Map<string, SharedFolder>();
  #count = 0;

  constructor(folder: string, loadPackage: (digest: string) => Promise<Buffer>, certificates: string | undefined) {
    this.#folder = folder;
    this.#loadPackage = loadPackage;
    this.#certificates = certificates;
  }

  async acquire(recipe: BundleRecipe): Promise<Bundle> {
    const layersKey = JSON.stringify([recipe.layers, recipe.runtime, recipe.mounted]);
    const layers =
      recipe.layers.length > 0 ? await this.#share(layersKey, (root) => this.#buildLayers(root, recipe)) : undefined;
    const releaseLayers = (): void => void (layers && setTimeout(layers.release, LAYERS_LINGER_MS).unref());
    try {
      const code = await this.#share(JSON.stringify([recipe, layers?.root]), (root) =>
        this.#buildCode(root, recipe, layers?.root),
      );
      const release = (): void => {
        code.release();
        releaseLayers();
      };
      const isWhole = (): boolean => code.isWhole() && layers?.isWhole() !== false;
      return { root: code.root, ...seenFolders(code.root, recipe), isWhole, release };
    } catch (error) {
      releaseLayers();
      throw error;
    }
  }

  /** Builds a folder for its first user, and removes it after its last. */
  async #share(key: string, build: (root: string) => Promise<void>): Promise<Folder> {
    const isWhole = (root: string): boolean => existsSync(join(root, MARKER));
    const known = this.#inUse.get(key);
    const entry = known && isWhole(known.root) ? known : this.#begin(build);
    this.#inUse.set(key, entry);
    entry.users++;
    const release = (): void => {
      if (--entry.users > 0) return;
      if (this.#inUse.get(key) === entry) this.#inUse.delete(key);
      // Whatever cannot go now goes with the server's work folder.
      rm(entry.root, { recursive: true, force: true }).catch(() => {});
    };
    try {
      await entry.built;
    } catch (error) {
      release();
      throw error;
    }
    return { root: entry.root, isWhole: () => isWhole(entry.root), release };
  }

  #begin(build: (root: string) => Promise<void>): SharedFolder {
    const root = join(this.#folder, `code-${++this.#count}`);
    mkdirSync(root);
    writeFileSync(join(root, MARKER), "");
    return { root, built: build(root), users: 0 };
  }

  async #unpack(digests: string[], root: string, folder: string, recipe: BundleRecipe): Promise<void> {
    const { taskRoot, optRoot } = seenFolders(root, recipe);
    const zips = await Promise.all(digests.map(this.#loadPackage));
    await unpackArchives(zips, join(root, folder), { "/var/task": taskRoot, "/opt": optRoot });
  }

  async #buildLayers(root: string, recipe: BundleRecipe): Promise<void> {
    await this.#unpack(recipe.layers, root, "opt", recipe);
    await linkPackages(root, recipe);
  }

  async #buildCode(root: string, recipe: BundleRecipe, layersRoot: string | undefined): Promise<void> {
    const { code, runtime, interpreter } = recipe;
    await this.#unpack([code], root, "task", recipe);
    await (layersRoot ? symlink(join(layersRoot, "opt"), join(root, "opt"), "junction") : mkdir(join(root, "opt")));
    await linkPackages(root, recipe);
    if (this.#certificates) await writeFile(join(root, "ca.pem"), this.#certificates);
    if (!recipe.mounted) return;

    const bootstrap =
      runtimeFamily(runtime) === "node"
        ? [packageFile("dist", "runtimes"), ...sdkFolders()]
        : [packageFile("runtimes", "python")];
    if (recipe.hidden) {
      const needed = interpreter ? [...partsOf(interpreter, runtime), ...bootstrap] : [];
      return writeConfinedRoot(root, recipe.tmpMb, needed, recipe.hidden);
    }
    const needed = interpreter
      ? [dirname(interpreter.executable), ...interpreter.homes, ...interpreter.packagePaths, ...bootstrap]
      : [];
    await writeMountTable(root, recipe.tmpMb, needed);
  }
}

/** Not its homes whole, since one may be the user's home folder, or a project with a virtual environment at its top. */
function partsOf({ executable, homes, packagePaths, importPaths = [] }: Interpreter, runtime: string): string[] {
  const names = runtimeFamily(runtime) === "node" ? ["lib"] : ["bin", "lib", "lib64", "ssl", "pyvenv.cfg"];
  const parts = homes.flatMap((home) => names.map((name) => join(home, name)));
  return [executable, ...parts, ...packagePaths, ...importPaths];
}

async function linkPackages(root: string, recipe: BundleRecipe): Promise<void> {
  const { seenRoot, optRoot } = seenFolders(root, recipe);
  if (runtimeFamily(recipe.runtime) === "node") await linkNodeModules(root, seenRoot, optRoot, recipe.runtime);
}

function seenFolders(root: string, { mounted }: BundleRecipe): Pick<Bundle, "seenRoot" | "taskRoot" | "optRoot"> {
  const seenRoot = mounted ? "/var" : root;
  return { seenRoot, taskRoot: join(seenRoot, "task"), optRoot: mounted ? "/opt" : join(root, "opt") };
}
