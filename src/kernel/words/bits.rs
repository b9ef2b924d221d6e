//! Between words and limbs of fewer than 64 bits. Only the widths decide a branch.

/// Cuts a number into limbs, lowest first. Zeros follow its end.
pub struct Cutter<'a> {
    words: std::slice::Iter<'a, u64>,
    /// The `held` bits that are left of the last word.
    rest: u64,
    held: usize,
}

impl<'a> Cutter<'a> {
    #[inline(always)]
    pub fn new(number: &'a [u64]) -> Self {
        Self { words: number.iter(), rest: 0, held: 0 }
    }

    #[inline(always)]
    pub fn take(&mut self, width: usize) -> u64 {
        let mut limb = self.rest;
        if self.held < width {
            let word = self.words.next().copied().unwrap_or(0);
            limb |= word << self.held;
            (self.rest, self.held) = (word >> (width - self.held), self.held + 64 - width);
        } else {
            (self.rest, self.held) = (limb >> width, self.held - width);
        }
        limb & ((1 << width) - 1)
    }
}

/// Adds up limbs, lowest first, into the low words of a number that is not negative.
pub struct Joiner<'a> {
    words: std::slice::IterMut<'a, u64>,
    /// The `held` bits that the next word has so far.
    pending: u64,
    held: usize,
    carry: i64,
}

impl<'a> Joiner<'a> {
    #[inline(always)]
    pub fn new(number: &'a mut [u64]) -> Self {
        Self { words: number.iter_mut(), pending: 0, held: 0, carry: 0 }
    }

    /// The limb may be negative, or longer than its width, but is below `2^62` in size.
    #[inline(always)]
    pub fn push(&mut self, limb: i64, width: usize) {
        let total = limb.wrapping_add(self.carry);
        let digit = total as u64 & ((1 << width) - 1);
        self.carry = total >> width;
        self.pending |= digit << self.held;
        self.held += width;
        if self.held >= 64 {
            if let Some(word) = self.words.next() {
                *word = self.pending;
            }
            self.held -= 64;
            self.pending = digit >> (width - self.held);
        }
    }

    /// Writes the last carry, and zeros to the end.
    #[inline(always)]
    pub fn finish(self) {
        let mut rest = u128::from(self.pending) | u128::from(self.carry as u64) << self.held;
        self.words.for_each(|word| (*word, rest) = (rest as u64, rest >> 64));
    }
}
