//! `OPENSSL_ia32cap`, with which operators hide CPU features that another host of theirs may lack.
//!
//! Its value is a list of 64-bit vectors of CPUID's bits, with colons between them. Each either takes
//! the place of the CPU's or, after a `~`, names the bits to clear.

use crate::base::environment::variable;
use powm::internal::{Error, Feature, withhold};

/// The first vector is EDX and ECX of leaf 1.
const FXSR: u64 = 1 << 24;
const FMA: u64 = 1 << (32 + 12);
const AVX: u64 = 1 << (32 + 28);
/// The second is EBX and ECX of leaf 7.
const AVX2: u64 = 1 << 5;
const BMI2: u64 = 1 << 8;
const AVX512_F: u64 = 1 << 16;
const AVX512_DQ: u64 = 1 << 17;
const ADX: u64 = 1 << 19;
const AVX512_IFMA: u64 = 1 << 21;
const AVX512_VL: u64 = 1 << 31;
/// The third is EDX of leaf 7, and EAX of its subleaf 1.
const AVX_IFMA: u64 = 1 << (32 + 23);

/// OpenSSL takes a cleared `FXSR` to clear `AVX` too.
const VECTORS: u64 = FXSR | AVX | FMA;
const AVX512: u64 = AVX2 | AVX512_F | AVX512_DQ | AVX512_VL;

/// The bits that each feature needs in each vector.
const NEEDS: [(Feature, [u64; 3]); 5] = [
    (Feature::Adx, [0, BMI2 | ADX, 0]),
    (Feature::Fma, [VECTORS, AVX2, 0]),
    (Feature::AvxIfma, [VECTORS, AVX2, AVX_IFMA]),
    (Feature::Avx512, [VECTORS, AVX512, 0]),
    (Feature::Ifma, [VECTORS, AVX512 | AVX512_IFMA, 0]),
];

/// Makes each feature that the variable clears count as absent.
pub fn apply() -> Result<(), Error> {
    if let Some(text) = variable(c"OPENSSL_ia32cap")? {
        let allowed = allowed_bits(&text);
        let is_cleared = |needs: [u64; 3]| needs.iter().zip(allowed).any(|(need, bits)| need & !bits != 0);
        NEEDS.into_iter().filter(|&(_, needs)| is_cleared(needs)).for_each(|(feature, _)| withhold(feature));
    }
    Ok(())
}

/// As in OpenSSL, an empty vector before a colon changes nothing, and those after the last are all zeros.
fn allowed_bits(text: &[u8]) -> [u64; 3] {
    let mut vectors = text.strip_suffix(b":").unwrap_or(text).split(|&byte| byte == b':');
    [(); 3].map(|()| match vectors.next() {
        None => 0,
        Some([]) => !0,
        Some([b'~', cleared @ ..]) => !number(cleared),
        Some(bits) => number(bits),
    })
}

/// A number as C writes it, up to the first byte that is no digit.
fn number(text: &[u8]) -> u64 {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold(0, |number: u64, digit| number.wrapping_mul(radix.into()).wrapping_add(digit.into()))
}

#[test]
fn vectors_are_read_as_openssl_reads_them() {
    for (text, bits) in [
        ("~0x200000200000000", [!0x0200_0002_0000_0000, 0, 0]),
        (":~0X20", [!0, !0x20, 0]),
        ("~0:~32:~010:~1", [!0, !32, !8]),
        ("0xFf::", [0xff, !0, 0]),
        (":", [!0, 0, 0]),
        ("none:~0x2g", [0, !2, 0]),
    ] {
        assert_eq!(allowed_bits(text.as_bytes()), bits, "{text}");
    }
}
