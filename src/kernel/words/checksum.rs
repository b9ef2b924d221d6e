//! Finding flipped bits in numbers that are kept for long.

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Fletcher's sums, in constant time and about as fast as the words can be read. Any one flipped
/// bit changes the result, and more go unnoticed only by chance. It is no defence against forgery.
pub fn checksum(words: &[u64]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if crate::kernel::cpu::Feature::Fma.is_present() {
        #[target_feature(enable = "avx2")]
        fn with_avx2(words: &[u64]) -> u64 {
            fletcher(words)
        }
        // SAFETY: the feature includes AVX2.
        return unsafe { with_avx2(words) };
    }
    fletcher(words)
}

#[inline(always)]
fn fletcher(words: &[u64]) -> u64 {
    // More lanes hide the latency of the sums, and take longer to combine.
    if words.len() < 1024 { in_lanes::<8>(words) } else { in_lanes::<24>(words) }
}

#[inline(always)]
fn in_lanes<const LANES: usize>(words: &[u64]) -> u64 {
    let (rows, rest) = words.as_chunks::<LANES>();
    let (mut sums, mut sums_of_sums) = ([0u64; LANES], [0u64; LANES]);
    for row in rows {
        for lane in 0..LANES {
            sums[lane] = sums[lane].wrapping_add(row[lane]);
            sums_of_sums[lane] = sums_of_sums[lane].wrapping_add(sums[lane]);
        }
    }
    // Each word ends up with an odd weight of its own, so no change to one word cancels out.
    let lanes = sums.into_iter().zip(sums_of_sums).map(|(a, b)| a.wrapping_add(b.wrapping_mul(2)));
    let weighted = lanes
        .zip(1..)
        .fold(0u64, |all, (sum, lane)| all.wrapping_add(sum.wrapping_mul(ODD.wrapping_pow(lane))));
    combine([weighted].into_iter().chain(rest.iter().copied()))
}

/// One checksum for several.
#[inline(always)]
pub fn combine(sums: impl IntoIterator<Item = u64>) -> u64 {
    sums.into_iter().fold(0, |all: u64, sum| all.wrapping_mul(ODD).wrapping_add(sum))
}

#[cfg(test)]
mod tests {
    use super::checksum;

    #[test]
    fn every_flip_shows_and_so_does_every_pair_in_one_column() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for len in [1, 7, 8, 43, 1030] {
            let words: Vec<u64> = (0..len).map(|_| rng.u64(..)).collect();
            let shows = |places: &[usize], bit: usize| {
                let mut damaged = words.clone();
                places.iter().for_each(|&i| damaged[i] ^= 1 << bit);
                checksum(&damaged) != checksum(&words)
            };
            for i in (0..len).filter(|&i| i < 50 || i == len - 1) {
                assert!((0..64).all(|bit| shows(&[i], bit)));
                assert!((0..i).all(|j| (0..44).all(|bit| shows(&[i, j], bit))));
            }
        }
    }
}
