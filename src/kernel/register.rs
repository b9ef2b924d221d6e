//! Products that come one at a time, where a session for each would cost as much as the product.

use super::guard::Guard;
use super::{Moduli, Slot, Words};
use crate::error::Error;
use std::sync::atomic::Ordering::Relaxed;

/// A slot with its own temporary space, so that a product allocates nothing. Both are wiped on drop,
/// and each product wipes the vector registers and the stack that it used.
pub struct Register {
    words: Words,
    temp: usize,
    /// Each hundred words that are wiped cost a twentieth of a 2048-bit product on `ifma`.
    stack_words: usize,
}

/// The stack that a product uses, whatever its operands.
#[cfg(target_arch = "x86_64")]
#[cold]
fn measure_depth(moduli: &Moduli) -> Result<usize, Error> {
    let (mut slots, mut temp) = (moduli.slots(2)?, Words::zeroed(moduli.sizes.temp)?);
    let ([x, y], _) = slots.split();
    super::depth::measure(moduli.multiplier.floating_point, &mut || {
        moduli.kernel.square(&mut x.0, &mut temp);
        moduli.kernel.multiply(&mut x.0, &y.0, &mut temp);
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn measure_depth(_: &Moduli) -> Result<usize, Error> {
    Ok(super::guard::STACK_WORDS)
}

impl Register {
    /// Zero, in either form.
    pub fn new(moduli: &Moduli) -> Result<Self, Error> {
        let mut stack_words = moduli.product_depth.load(Relaxed);
        if stack_words == 0 {
            stack_words = measure_depth(moduli)?;
            moduli.product_depth.store(stack_words, Relaxed);
        }
        let temp = moduli.sizes.temp;
        Ok(Self { words: Words::zeroed(temp + moduli.sizes.slot)?, temp, stack_words })
    }

    pub fn slot(&self) -> &Slot {
        Slot::new(&self.words[self.temp..])
    }

    pub fn slot_mut(&mut self) -> &mut Slot {
        Slot::new_mut(&mut self.words[self.temp..])
    }

    pub fn square(&mut self, moduli: &Moduli) {
        let (temp, x) = self.words.split_at_mut(self.temp);
        let _guard = Guard::shallow(moduli.multiplier.floating_point, self.stack_words);
        moduli.kernel.square(x, temp);
    }

    pub fn multiply(&mut self, moduli: &Moduli, y: &Slot) {
        let (temp, x) = self.words.split_at_mut(self.temp);
        let _guard = Guard::shallow(moduli.multiplier.floating_point, self.stack_words);
        moduli.kernel.multiply(x, &y.0, temp);
    }
}

#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests {
    use super::*;
    use crate::kernel::depth::{PAINT, copy_stack_after};
    use crate::kernel::{Choice, Multiplier, guard::STACK_WORDS};

    /// Calls `work` from `16 * lower` bytes further down.
    fn lowered(lower: usize, mut work: &mut dyn FnMut()) {
        extern "sysv64" fn call(work: &mut &mut dyn FnMut()) {
            work();
        }
        // SAFETY: the stack stays aligned, and `r12` outlasts the call.
        unsafe {
            std::arch::asm!(
                "sub rsp, r12", "call {}", "add rsp, r12",
                sym call, in("r12") 16 * lower, in("rdi") &mut work, clobber_abi("sysv64"),
            );
        }
    }

    #[test]
    fn a_product_wipes_all_the_stack_that_it_uses() {
        let mut stack = vec![0; 2 * STACK_WORDS];
        for (multiplier, len) in Multiplier::available().flat_map(|m| (1..=140).map(move |len| (m, len))) {
            let moduli = Moduli::new(&vec![u64::MAX / 3; len], Choice::Forced(multiplier)).unwrap();
            let [mut x, mut y] = [(); 2].map(|()| Register::new(&moduli).unwrap());
            for register in [&mut x, &mut y] {
                moduli.session().unwrap().load(register.slot_mut(), &[&vec![u64::MAX / 7; len]]);
            }
            for (lower, square) in (0..4).flat_map(|lower| [(lower, false), (lower, true)]) {
                let mut product = || if square { x.square(&moduli) } else { x.multiply(&moduli, y.slot()) };
                copy_stack_after(&mut || lowered(lower, &mut product), &mut stack);
                // Below the wipe lie only the frames that made it, with addresses and lengths.
                let end = stack
                    .windows(x.stack_words.min(STACK_WORDS))
                    .position(|run| run.iter().all(|&word| word == 0));
                let end = end.unwrap_or_else(|| panic!("{multiplier:?} wipes nothing at {len}"));
                let is_data = |&&word: &&u64| word != PAINT && word >> 47 != 0;
                assert_eq!(stack[..end].iter().find(is_data), None, "{multiplier:?} at {len}");
            }
        }
    }
}
