//! Arithmetic on the limbs of integers where they lie, with no allocation.
//!
//! Invariant: each function writes every limb of its result before it reads that limb.

use core::cmp::Ordering;

/// A sign and a magnitude, lowest limb first. It has no leading zeros, and zero is not negative.
#[derive(Clone, Copy)]
pub struct Limbs<'a> {
    pub is_negative: bool,
    pub magnitude: &'a [u64],
}

impl<'a> Limbs<'a> {
    #[inline]
    pub fn new(is_negative: bool, mut magnitude: &'a [u64]) -> Self {
        while let [rest @ .., 0] = magnitude {
            magnitude = rest;
        }
        Self {
            is_negative: is_negative && !magnitude.is_empty(),
            magnitude,
        }
    }

    #[inline]
    pub fn bits(self) -> u64 {
        let unused = self.magnitude.last().map_or(0, |top| top.leading_zeros());
        64 * self.magnitude.len() as u64 - u64::from(unused)
    }

    /// How often two divides it; zero for zero.
    pub fn twos(self) -> u64 {
        let lowest = (0..).zip(self.magnitude).find(|(_, limb)| **limb != 0);
        lowest.map_or(0, |(at, limb)| 64 * at + u64::from(limb.trailing_zeros()))
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self::new(!self.is_negative, self.magnitude)
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match (self.is_negative, other.is_negative) {
            (false, false) => compare(self.magnitude, other.magnitude),
            (true, true) => compare(other.magnitude, self.magnitude),
            (ours, theirs) => theirs.cmp(&ours),
        }
    }

    /// `out` has one limb more than the longer of the two, or more.
    #[inline]
    pub fn add<'o>(self, other: Self, out: &'o mut [u64]) -> Limbs<'o> {
        let (large, small) = match compare(self.magnitude, other.magnitude) {
            Ordering::Less => (other, self),
            _ => (self, other),
        };
        let out = &mut out[..=large.magnitude.len()];
        match large.is_negative == small.is_negative {
            true => combine(large.magnitude, small.magnitude, out, u64::carrying_add),
            false => combine(large.magnitude, small.magnitude, out, u64::borrowing_sub),
        }
        Limbs::new(large.is_negative, out)
    }

    /// `out` has as many limbs as the two together, or more.
    #[inline]
    pub fn multiply<'o>(self, other: Self, out: &'o mut [u64]) -> Limbs<'o> {
        let (long, short) = match self.magnitude.len() < other.magnitude.len() {
            true => (other.magnitude, self.magnitude),
            false => (self.magnitude, other.magnitude),
        };
        let Some((&first, rest)) = short.split_first() else {
            return Limbs::new(false, &[]);
        };
        out[long.len()] = scale(long, first, out);
        for (row, &factor) in (1..).zip(rest) {
            let mut carry = 0;
            for (sum, limb) in out[row..].iter_mut().zip(long) {
                (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
            }
            out[row + long.len()] = carry;
        }
        Limbs::new(
            self.is_negative != other.is_negative,
            &out[..long.len() + short.len()],
        )
    }
}

#[inline]
fn compare(a: &[u64], b: &[u64]) -> Ordering {
    (a.len().cmp(&b.len())).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Adds or subtracts. `out` is one limb longer than `large`.
#[inline(always)]
fn combine(
    large: &[u64],
    small: &[u64],
    out: &mut [u64],
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) {
    // Within a group the carry stays in the processor's flag.
    const GROUP: usize = 8;
    let mut carry = false;
    let groups = large
        .as_chunks::<GROUP>()
        .0
        .iter()
        .zip(small.as_chunks::<GROUP>().0);
    for ((a, b), out) in groups.zip(out.as_chunks_mut::<GROUP>().0) {
        for at in 0..GROUP {
            (out[at], carry) = step(a[at], b[at], carry);
        }
    }
    for at in small.len() / GROUP * GROUP..large.len() {
        (out[at], carry) = step(large[at], small.get(at).copied().unwrap_or(0), carry);
    }
    out[large.len()] = carry.into();
}

/// Writes the low limbs of a product, and gives the highest.
#[inline]
pub(super) fn scale(limbs: &[u64], factor: u64, out: &mut [u64]) -> u64 {
    let mut carry = 0;
    for (product, limb) in out.iter_mut().zip(limbs) {
        (*product, carry) = limb.carrying_mul(factor, carry);
    }
    carry
}

/// Long division (Knuth's algorithm D). The divisor has its highest bit set, and the dividend's highest
/// limb is below the divisor's. The dividend is left as the remainder.
#[inline]
pub(super) fn divide(dividend: &mut [u64], divisor: &[u64], quotient: &mut [u64]) {
    let (len, top) = (divisor.len(), u128::from(divisor[divisor.len() - 1]));
    for at in (0..dividend.len() - len).rev() {
        let part = &mut dividend[at..=at + len];
        let leading = u128::from(part[len]) << 64 | u128::from(part[len - 1]);
        // At most two too large.
        let mut digit = (leading / top).min(u64::MAX.into()) as u64;
        let (mut carry, mut borrow) = (0, false);
        for (rest, limb) in part.iter_mut().zip(divisor) {
            let product;
            (product, carry) = limb.carrying_mul(digit, carry);
            (*rest, borrow) = rest.borrowing_sub(product, borrow);
        }
        (part[len], borrow) = part[len].borrowing_sub(carry, borrow);
        while borrow {
            let mut carry = false;
            for (rest, &limb) in part.iter_mut().zip(divisor.iter().chain(&[0])) {
                (*rest, carry) = rest.carrying_add(limb, carry);
            }
            (digit, borrow) = (digit - 1, !carry);
        }
        quotient[at] = digit;
    }
}
