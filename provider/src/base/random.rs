//! Random numbers for blinding. Drawing one takes no lock, calls no provider and makes no system call.

use super::{forks, once::Once, shake::shake256};
use powm::internal::{Error, Guard, Words};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static GENERATOR: Once<Generator> = Once::new();

pub struct Generator {
    key: Words,
    draws: AtomicU64,
}

/// Takes a key from the system, unless there is one. It does not wait for a system that has none yet.
pub fn seed() {
    _ = GENERATOR.get_or_try(|| {
        let mut key = Words::zeroed(4)?;
        let size = size_of_val(&*key);
        // SAFETY: the key has that size. Older C libraries have no function for this call.
        let got = unsafe { libc::syscall(libc::SYS_getrandom, key.as_mut_ptr(), size, libc::GRND_NONBLOCK) };
        if usize::try_from(got) == Ok(size) {
            Ok(Generator { key, draws: AtomicU64::new(0) })
        } else {
            Err(Error::NoRandomness)
        }
    });
}

impl Generator {
    /// `None` if the system gave no key.
    pub fn get() -> Option<&'static Self> {
        GENERATOR.get()
    }

    /// So many secret words for `message`. Copies of a process that no fork handler tells apart, such
    /// as those of a snapshot, have one key and one count. Even they never share words between messages.
    ///
    /// A forked child has the generator's key too. If it has dropped the RSA key, it lacks `secret`, which
    /// is a part of that, and so cannot tell what its parent draws.
    pub fn draw(&self, guard: &Guard, secret: &[u64], message: &[u64], len: usize) -> Result<Words, Error> {
        let counts = [forks::lineage(), self.draws.fetch_add(1, Relaxed)];
        shake256(guard, &[&self.key, &counts, secret, message], len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_of_a_generator_agree_only_on_one_rsa_key_and_one_message() {
        let draw = |secret: u64, message: u64| {
            let copy = Generator { key: Words::zeroed(4).unwrap(), draws: AtomicU64::new(0) };
            powm::internal::guard(|guard| copy.draw(guard, &[secret], &[message], 4)).unwrap().to_vec()
        };
        assert_eq!(draw(1, 1), draw(1, 1));
        assert!(draw(1, 1) != draw(2, 1) && draw(1, 1) != draw(1, 2));
    }
}
