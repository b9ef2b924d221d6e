//! Products that come one at a time, where a session for each would cost as much as the product.

use super::guard::{Guard, STACK_WORDS};
use super::{Moduli, Multiplier, Slot, Words};
use crate::error::Error;

/// The tests hold each multiplier to the stack that it claims, with room to spare. Each hundred words
/// wiped cost a twentieth of a 2048-bit product on `ifma`.
#[inline(always)]
fn guarded(moduli: &Moduli, product: impl FnOnce()) {
    let Multiplier { floating_point, stack_words, .. } = *moduli.multiplier;
    let stack_words = if cfg!(known_frames) { stack_words(moduli.sizes.slot) } else { STACK_WORDS };
    let _guard = Guard::shallow(floating_point, stack_words);
    product();
}

/// A slot with its own temporary space, so that a product allocates nothing. Both are wiped on drop,
/// and each product wipes the vector registers and the stack that it used.
pub struct Register {
    words: Words,
    temp: usize,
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
        guarded(moduli, || moduli.kernel.square(x, temp));
    }

    pub fn multiply(&mut self, moduli: &Moduli, y: &Slot) {
        let (temp, x) = self.words.split_at_mut(self.temp);
        guarded(moduli, || moduli.kernel.multiply(x, &y.0, temp));
    }
}

#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests {
    use super::*;
    use crate::kernel::Choice;
    use std::arch::asm;

    const PAINT: u64 = 0xa5a5_a5a5_a5a5_a5a5;

    /// What `work` leaves in a painted stack, deepest word first.
    #[inline(never)]
    fn stack_after(work: &mut dyn FnMut()) -> Vec<u64> {
        let mut stack = vec![0; 2 * STACK_WORDS];
        let (len, copy) = (stack.len(), stack.as_mut_ptr());
        // SAFETY: nothing lives below the stack pointer of a function that calls, a test's stack is far
        // deeper than this, and `copy` has room.
        unsafe {
            asm!("add rdi, rsp", "rep stosq", inout("rdi") 0usize.wrapping_sub(8 * len) => _, inout("rcx") len => _, in("rax") PAINT);
            std::hint::black_box(work)();
            asm!("add rsi, rsp", "rep movsq", inout("rsi") 0usize.wrapping_sub(8 * len) => _, inout("rcx") len => _, inout("rdi") copy => _);
        }
        stack
    }

    #[test]
    fn a_product_wipes_a_fifth_more_stack_than_it_uses() {
        let mut shallow = Vec::new();
        for (multiplier, len) in Multiplier::available().flat_map(|m| (1..=140).map(move |len| (m, len))) {
            let moduli = Moduli::new(&vec![u64::MAX; len], Choice::Forced(multiplier)).unwrap();
            let [mut x, y] = [(); 2].map(|()| Register::new(&moduli).unwrap());
            let (temp, slot) = x.words.split_at_mut(x.temp);
            let bare = stack_after(&mut || {
                moduli.kernel.square(slot, temp);
                moduli.kernel.multiply(slot, &y.slot().0, temp);
            });
            let used = bare.iter().skip_while(|&&word| word == PAINT).count();
            for stack in
                [stack_after(&mut || x.square(&moduli)), stack_after(&mut || x.multiply(&moduli, y.slot()))]
            {
                let wiped = stack.split(|&word| word != 0).map(<[u64]>::len).max().unwrap();
                if 5 * wiped < 6 * used {
                    shallow.push(format!("{multiplier:?} uses {used} words at {len}, and wipes {wiped}"));
                }
            }
        }
        assert!(shallow.is_empty(), "{shallow:#?}");
    }
}
