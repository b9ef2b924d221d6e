//! The squarings and multiplications of one power, whatever does them.

use crate::algorithm::windows::Windows;
use crate::error::Error;
use crate::kernel::Guard;
use crate::kernel::words::with_scratch;

/// `x = x^exponent`, for an exponent from 1 up. `product` multiplies by its second argument, or squares.
#[inline]
pub fn raise_vartime(
    guard: &Guard,
    x: &mut [u64],
    exponent: &[u64],
    mut product: impl FnMut(&mut [u64], Option<&[u64]>),
) -> Result<(), Error> {
    // The table of a short number stays on the stack.
    let (len, mut windows) = (x.len(), Windows::up_to(if x.len() <= 8 { 5 } else { 7 }, exponent));
    with_scratch([windows.entries() * len], |[table]| {
        table[..len].copy_from_slice(x);
        if table.len() > len {
            product(x, None);
        }
        for at in (len..table.len()).step_by(len) {
            table.copy_within(at - len..at, at);
            product(&mut table[at..at + len], Some(x));
        }
        let entry = |digit: usize| &table[digit / 2 * len..][..len];

        let top = windows.next_at().expect("the exponent is not zero");
        x.copy_from_slice(entry(windows.take_at(top).expect("a window ends there")));
        for at in (0..top).rev() {
            product(x, None);
            if let Some(digit) = windows.take_at(at) {
                product(x, Some(entry(digit)));
            }
            guard.count(len)?;
        }
        Ok(())
    })
}
