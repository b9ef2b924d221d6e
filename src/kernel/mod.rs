//! Modular multiplication behind one interface. All the crate's `unsafe` is in this layer.

#[cfg(adx)]
mod adx;
#[cfg(any(vectors, target_feature = "simd128", test))]
mod bits;
mod checksum;
mod choice;
mod cpu;
#[cfg(target_arch = "x86_64")]
mod depth;
mod divisor;
mod guard;
mod memory;
mod moduli;
mod multiplier;
mod name;
mod pace;
mod poll;
mod portable;
mod power_of_two;
mod register;
mod self_test;
mod session;
mod slot;
#[cfg(any(vectors, test))]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "the model takes minutes to compile"))]
mod strided;
#[cfg(vectors)]
mod table;
#[cfg(test)]
mod tests;
mod twin;
mod valgrind;
#[cfg(any(target_feature = "simd128", all(test, target_endian = "little")))]
mod wasm;
pub mod words;

pub use checksum::{checksum, combine};
pub use choice::Choice;
pub use divisor::Divisor;
pub use guard::wiping;
pub use memory::{Words, out_of_memory, try_box, try_collect};
pub use moduli::Moduli;
pub(crate) use multiplier::Tuning;
pub use multiplier::{Burst, Multiplier, Shape};
pub use name::KernelName;
pub use pace::Pace;
#[cfg(feature = "internal-poll")]
pub use poll::set_poll;
pub use register::Register;
pub use self_test::self_test_failed;
pub use session::Session;
pub use slot::{Slot, Slots, SlotsMut, SlotsRef};
pub use valgrind::{admit_kernels_under_valgrind, declassify};

/// The longest modulus.
pub const MAX_BITS: usize = 65_536;
/// The most moduli that one kernel works on side by side.
pub const MAX_MODULI: usize = 4;

/// The sizes that a kernel asks of its caller.
#[derive(Clone, Copy, PartialEq)]
struct Sizes {
    /// Words in a [`Slot`].
    slot: usize,
    /// Words of temporary space for a multiplication. It starts as zeros, and only the kernel writes it.
    temp: usize,
    /// The Montgomery radix is `R = 2^radix_bits`.
    radix_bits: usize,
    /// The bits of a result, if it may reach `2^57 N`. Else zero.
    long_result: usize,
}

/// Arithmetic modulo one to [`MAX_MODULI`] odd moduli `N`, all at once.
///
/// Slots and temporary space are the caller's, cut from [`Words`] at multiples of their sizes.
/// No branch or address depends on a modulus, a residue or an index. An operand is a packed value
/// or an earlier result; a result is below `2^57 N` unless its sizes say otherwise. Calls need
/// the kernel's [`guard::Guard`].
trait Kernel: Send + Sync {
    fn sizes(&self) -> Sizes;

    /// All the words that it keeps of its moduli.
    fn constants(&self) -> &[u64];

    /// Writes `value`, which has no more bits than modulus `k`, to that modulus's share of `x`.
    fn pack(&self, x: &mut [u64], k: usize, value: &[u64]);

    /// Writes the low words of modulus `k`'s share of `x` to `out`.
    fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]);

    /// `x = x x / R`
    fn square(&self, x: &mut [u64], temp: &mut [u64]);

    /// `x = x y / R`
    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]);

    /// Itself, if it can double a square at no cost.
    #[cfg(feature = "primes")]
    fn doubler(&self) -> Option<&dyn Doubler> {
        None
    }

    /// Reads every slot of `entries`, and ORs modulus `k`'s share of slot `index[k]` into `x`.
    /// An index past the end adds nothing.
    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]);
}

/// A [`Kernel`] whose `R` is 1.
#[cfg(feature = "primes")]
trait Doubler {
    /// `x = x x 2^bits[k]` for each modulus `k`. Each bit is 0 or 1, and may be secret.
    fn square_and_double(&self, x: &mut [u64], bits: [u64; MAX_MODULI], temp: &mut [u64]);
}
