//! Every way to raise a number to a power, on every kernel that the CPU has, against GMP.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use powm::{FixedBase, FixedBaseVartime, Kernel, Modulus, Number, OddModulus, mod_pow_vartime, pow_batch};
use powm_fuzz::Integer;

/// Runs of one byte, so that a short input can make the long strings of ones that stress carries.
fn bytes(input: &mut Unstructured, len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let (byte, run) = input.arbitrary::<(u8, u8)>()?;
        match run {
            0 => bytes.resize(len, byte),
            1 => bytes.extend(
                std::iter::successors(Some(byte), |b| Some(b.wrapping_mul(77) ^ 0x35)).take(len / 2 + 1),
            ),
            2..128 => bytes.extend([byte, run]),
            _ => bytes.resize(bytes.len() + usize::from(run - 127), byte),
        }
    }
    bytes.truncate(len);
    Ok(bytes)
}

fn number(bytes: &[u8]) -> Number {
    Number::from_be_bytes(bytes).unwrap()
}

fn compare(input: &mut Unstructured) -> Result<()> {
    let (kernel, way) = (*input.choose(Kernel::ALL)?, input.int_in_range(0..=9)?);
    // Half the moduli have at most 2,048 bits, and few reach the limit.
    let longest =
        *input.choose(&[16, 64, 128, 128, 128, 256, 256, 256, 520, 520, 520, 520, 1024, 1024, 2048, 8192])?;
    let len = input.int_in_range(1..=longest)?;
    let (base_len, exponent_len) =
        (input.int_in_range(0..=2 * len + 9)?, input.int_in_range(0..=1 + 8192 / (len + 100))?);
    let mut powers = Vec::new();
    // The first four ways are batches of one to four powers.
    for _ in 0..if way < 4 { way + 1 } else { 1 } {
        let mut modulus = bytes(input, len)?;
        if way >= 7 {
            modulus[input.int_in_range(1..=len)?..].fill(0);
        }
        modulus[len - 1] |= u8::from(way < 7 || modulus.iter().all(|&byte| byte == 0));
        powers.push([modulus, bytes(input, base_len)?, bytes(input, exponent_len)?]);
    }
    let numbers: Vec<_> = powers.iter().map(|power| power.each_ref().map(|bytes| number(bytes))).collect();
    let odd = |modulus| OddModulus::with_kernel(modulus, kernel).unwrap();
    let ([n, base, exponent], bits, budget) = (&numbers[0], 8 * exponent_len, 4096 + 64 * len);
    let results = match way {
        0..4 => {
            let moduli: Vec<_> = numbers.iter().map(|[n, ..]| odd(n)).collect();
            let batch = moduli.iter().zip(&numbers).map(|(n, [_, base, exponent])| (n, base, exponent));
            pow_batch(&batch.collect::<Vec<_>>())
        }
        4 => odd(n).pow_vartime(base, exponent).map(|x| vec![x]),
        5 => FixedBase::new(&odd(n), base, bits, budget).unwrap().pow(exponent).map(|x| vec![x]),
        6 => {
            FixedBaseVartime::new(&odd(n), base, bits, budget).unwrap().pow_vartime(exponent).map(|x| vec![x])
        }
        7 => Modulus::with_kernel_vartime(n, kernel).unwrap().pow_vartime(base, exponent).map(|x| vec![x]),
        _ => {
            let ([n, base, exponent], mut out) = (&powers[0], vec![0; len]);
            mod_pow_vartime(&mut out, base, exponent, n).map(|()| vec![number(&out)])
        }
    };
    for (result, power) in results.unwrap().iter().zip(&powers) {
        let [n, base, exponent] = power.each_ref().map(|bytes| Integer::new(bytes));
        assert!(
            Integer::new(&result.to_be_bytes()) == base.pow(&exponent, &n),
            "{kernel:?} {way} {power:02x?}"
        );
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = compare(&mut Unstructured::new(data));
});
