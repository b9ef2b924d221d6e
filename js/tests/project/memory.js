/** The exports of the package's module, which are private. This notes them as the first call makes them. */
export let memory, heapBytes, selfTestFailed;

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module) {
    super(module);
    if (this.exports.memory)
      ({ memory, heap_bytes: heapBytes, self_test_failed: selfTestFailed } = this.exports);
  }
};
