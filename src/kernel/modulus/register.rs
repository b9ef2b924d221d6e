//! Products that come one at a time, where a session for each would cost as much as the product.

use super::{Moduli, Slot};
use crate::error::Error;
use crate::kernel::{cpu::Guard, words::Words};

/// A slot with its own temporary space, so that a product allocates nothing. Both are wiped on drop.
pub struct Register {
    words: Words,
    temp: usize,
}

/// Each kilobyte that is wiped costs a sixteenth of a 2048-bit product on `ifma`, so this guard reaches
/// no deeper than the multiplier.
#[inline(always)]
fn guarded(moduli: &Moduli, product: impl FnOnce()) {
    let guard = Guard::new();
    guard.reach_exactly(moduli.depth);
    guard.set_default_mode(moduli.multiplier.floating_point);
    product();
}

impl Register {
    /// Zero, in either form.
    pub fn new(moduli: &Moduli) -> Result<Self, Error> {
        Ok(Self { words: Words::zeroed(moduli.sizes.temp + moduli.sizes.slot)?, temp: moduli.sizes.temp })
    }

    pub fn slot(&self) -> &Slot {
        Slot::new(&self.words[self.temp..])
    }

    pub fn slot_mut(&mut self) -> &mut Slot {
        Slot::new_mut(&mut self.words[self.temp..])
    }

    pub fn square(&mut self, moduli: &Moduli) {
        let (temp, x) = self.words.split_at_mut(self.temp);
        guarded(moduli, || moduli.ring.square(x, temp));
    }

    pub fn multiply(&mut self, moduli: &Moduli, y: &Slot) {
        let (temp, x) = self.words.split_at_mut(self.temp);
        guarded(moduli, || moduli.ring.multiply(x, &y.0, temp));
    }
}

#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests {
    use super::*;
    use crate::kernel::{cpu::stack::PAINT, multipliers::Multiplier, select::Choice};

    const WORDS: usize = 2048;

    /// Paints the stack, calls `work` from `16 * lower` bytes further down, and copies what it has left.
    fn left_by(lower: usize, mut work: &mut dyn FnMut()) -> Vec<u64> {
        extern "sysv64" fn call(work: &mut &mut dyn FnMut()) {
            work();
        }
        let mut left = vec![0; WORDS];
        // SAFETY: without `nostack`, nothing lives below the stack pointer, which stays aligned. The named
        // registers outlast the call, and `left` has room.
        unsafe {
            std::arch::asm!(
                "lea rdi, [rsp - 8 * {words}]", "mov ecx, {words}", "rep stosq",
                "mov rdi, r13", "sub rsp, r12", "call {call}", "add rsp, r12",
                "mov rdi, r14", "lea rsi, [rsp - 8 * {words}]", "mov ecx, {words}", "rep movsq",
                words = const WORDS, call = sym call, in("rax") PAINT,
                in("r12") 16 * lower, in("r13") &mut work, in("r14") left.as_mut_ptr(), clobber_abi("sysv64"),
            );
        }
        left
    }

    #[test]
    fn a_product_wipes_all_the_stack_that_it_uses_and_little_more() {
        for (multiplier, len) in Multiplier::available().flat_map(|m| (1..=140).map(move |len| (m, len))) {
            let guard = &Guard::new();
            let moduli = Moduli::new(guard, &vec![u64::MAX / 3; len], Choice::Forced(multiplier)).unwrap();
            let [mut x, mut y] = [(); 2].map(|()| Register::new(&moduli).unwrap());
            for register in [&mut x, &mut y] {
                moduli.session(guard).unwrap().load(register.slot_mut(), &[&vec![u64::MAX / 7; len]]);
            }
            for (lower, square) in (0..4).flat_map(|lower| [(lower, false), (lower, true)]) {
                let left = left_by(lower, &mut || {
                    if square { x.square(&moduli) } else { x.multiply(&moduli, y.slot()) }
                });
                let used = &left[left.iter().position(|&word| word != PAINT).unwrap()..];
                let wiped = used.iter().take_while(|&&word| word == 0).count();
                assert!(
                    8 * wiped >= moduli.depth && 8 * used.len() < moduli.depth + 512,
                    "{multiplier:?} at {len}"
                );
            }
        }
    }
}
