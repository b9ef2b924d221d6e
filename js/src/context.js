// What objects keep in the module's memory.
//
// Finalizers do not run during a synchronous loop, so they cannot bound that memory. It is a cache
// instead: the contexts that were used longest ago are released, and are set up again on demand.

import { wasm } from "./module.js";

const CACHE_BYTES = 32 << 20;
/** An entry counts for more than it takes, because released ones leave gaps that larger ones cannot use. */
const WITH_GAPS = 1.6;

/** @typedef {{ address: number, bytes: number }} Entry */

/** @type {Set<Entry>} Least recently used first. */
const resident = new Set();
let residentBytes = 0;

/** Wipes a key soon after its object is gone, even if the cache never fills. */
const finalizer = new FinalizationRegistry(release);

/** @param {Entry} entry */
function release(entry) {
  finalizer.unregister(entry);
  resident.delete(entry);
  residentBytes -= entry.bytes;
  wasm().release(entry.address);
}

export class Context {
  #entry = { address: 0, bytes: 0 };
  #setUp;

  /**
   * Sets up at once, so that the owner's constructor throws any error.
   *
   * @param {() => number} setUp gives an address
   */
  constructor(setUp) {
    this.#setUp = setUp;
    this.address();
  }

  /** Valid until another context is used. */
  address() {
    const entry = this.#entry;
    if (!resident.delete(entry)) {
      const before = wasm().heap_bytes();
      entry.address = this.#setUp();
      entry.bytes = Math.ceil(WITH_GAPS * (wasm().heap_bytes() - before));
      residentBytes += entry.bytes;
      for (const oldest of resident) {
        if (residentBytes <= CACHE_BYTES) break;
        release(oldest);
      }
      finalizer.register(this, entry, entry);
    }
    resident.add(entry);
    return entry.address;
  }
}
