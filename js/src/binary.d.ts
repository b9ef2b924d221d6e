/** The WebAssembly module in Base64. The build writes it to dist/binary.js. */
declare const binary: string;
export default binary;

/** The bytes to write in place of each `f64x2.relaxed_madd`, for an engine that lacks it. */
export declare const withoutRelaxedSimd: { stub: number[]; places: number[] };
