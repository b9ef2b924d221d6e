/** The WebAssembly module in Base64. The build writes it to dist/binary.js. */
declare const binary: string;
export default binary;

/** A tiny module, which is valid only in an engine that has `f64x2.relaxed_madd`. */
export declare const probe: number[];

/** The bytes to write in place of each `f64x2.relaxed_madd`, for an engine that lacks it. */
export declare const withoutRelaxedSimd: { stub: number[]; places: number[] };
