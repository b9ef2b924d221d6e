//! Watching a case in child processes, so that each set of secrets meets the same heap and stack.

use std::io::{Read, Write};

use powm::internal::Multiplier;

use super::cases::{Case, Pattern, Secrets};

/// What `watch` returns for random secrets, for zeros and for ones.
pub fn for_each_pattern(
    case: Case,
    multiplier: &'static Multiplier,
    watch: impl Fn(&Secrets) -> Vec<u64>,
) -> [Vec<u64>; 3] {
    let all = [Pattern::Random, Pattern::Zeros, Pattern::Ones].map(|pattern| case.secrets(pattern));
    let mut place = all[0].clone();
    // The first use of a shape runs its known-answer test.
    case.run(multiplier, &place).unwrap();
    // Nothing is allocated from one fork to the next.
    let children = all.each_ref().map(|secrets| {
        place.iter_mut().zip(secrets).for_each(|(place, secret)| place.copy_from_slice(secret));
        let (reader, mut writer) = std::io::pipe().unwrap();
        // SAFETY: this program has one thread.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let bytes: Vec<_> = watch(&place).iter().flat_map(|word| word.to_le_bytes()).collect();
            writer.write_all(&bytes).unwrap();
            // SAFETY: it takes any status.
            unsafe { libc::_exit(0) };
        }
        (child, reader)
    });
    children.map(|(child, mut reader)| {
        let (mut bytes, mut status) = (Vec::new(), -1);
        reader.read_to_end(&mut bytes).unwrap();
        // SAFETY: the place is valid.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0, "{case:?} did not finish");
        bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
    })
}
