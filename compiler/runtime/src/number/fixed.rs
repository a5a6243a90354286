//! Integers of up to 512 bits, in buffers of a fixed size on the stack.
//!
//! Invariant: a result is that of `Width::apply`. Where that aborts or saturates there is none.

use super::integer::{IntOp, Width};
use super::limbs::{self, Limbs};

const MAX_BITS: u32 = 512;
const MAX_LIMBS: usize = MAX_BITS as usize / 64;

/// Room for any exact result.
pub type Buffer = [u64; 2 * MAX_LIMBS + 1];

impl Width {
    /// Whether `apply_fixed` serves the type.
    pub fn is_fixed(self) -> bool {
        self.bits <= MAX_BITS
    }

    /// Whether the type has this value.
    #[inline]
    pub fn holds_limbs(self, value: Limbs) -> bool {
        let room = u64::from(self.bits - u32::from(self.signed));
        let is_least = || value.bits() == room + 1 && value.twos() == room;
        match value.is_negative {
            false => value.bits() <= room,
            true => self.signed && (value.bits() <= room || is_least()),
        }
    }

    /// The operation on two values of a fixed type. A shift's count may be of any type.
    #[inline]
    pub fn apply_fixed<'o>(
        self,
        op: IntOp,
        a: Limbs,
        b: Limbs,
        out: &'o mut Buffer,
    ) -> Option<Limbs<'o>> {
        use IntOp::*;
        let count = || match (b.is_negative, b.magnitude) {
            (_, []) => 0,
            (false, &[count]) => count.min(self.bits.into()) as usize,
            _ => self.bits as usize,
        };
        let exact = match op {
            Add | WrappingAdd | SaturatingAdd => a.add(b, out),
            Subtract | WrappingSubtract | SaturatingSubtract => a.add(b.negated(), out),
            Multiply | WrappingMultiply | SaturatingMultiply => a.multiply(b, out),
            Divide | WrappingDivide | Remainder => divide(a, b, op == Remainder, out)?,
            ShiftLeft => {
                let (whole, len) = (count() / 64, a.magnitude.len());
                out[..whole].fill(0);
                out[whole + len] =
                    limbs::scale(a.magnitude, 1 << (count() % 64), &mut out[whole..]);
                Limbs::new(a.is_negative, &out[..=whole + len])
            }
            ShiftRight => {
                let bits = complement(a);
                let limb = |at: usize| u128::from(bits[at.min(MAX_LIMBS)]);
                let shifted = |at| {
                    (limb(at + count() / 64 + 1) << 64 | limb(at + count() / 64)) >> (count() % 64)
                };
                return Some(
                    self.of_complement(core::array::from_fn(|at| shifted(at) as u64), out),
                );
            }
            And | Or | Xor => {
                let (a, b) = (complement(a), complement(b));
                let bits = core::array::from_fn(|at| match op {
                    And => a[at] & b[at],
                    Or => a[at] | b[at],
                    _ => a[at] ^ b[at],
                });
                return Some(self.of_complement(bits, out));
            }
        };
        let (is_negative, len) = (exact.is_negative, exact.magnitude.len());
        match op {
            _ if self.holds_limbs(exact) => Some(Limbs::new(is_negative, &out[..len])),
            WrappingAdd | WrappingSubtract | WrappingMultiply | WrappingDivide | ShiftLeft => {
                Some(self.of_complement(complement(exact), out))
            }
            _ => None,
        }
    }

    /// The value that the low bits have in the type.
    fn of_complement(self, mut bits: Complement, out: &mut Buffer) -> Limbs<'_> {
        let (last, position) = ((self.bits as usize - 1) / 64, (self.bits - 1) % 64);
        let is_negative = self.signed && bits[last] >> position & 1 == 1;
        if is_negative {
            negate(&mut bits);
        }
        bits[last] &= u64::MAX >> (63 - position);
        out[..bits.len()].copy_from_slice(&bits);
        Limbs::new(is_negative, &out[..=last])
    }
}

/// Two's complement, with a last limb for the sign.
type Complement = [u64; MAX_LIMBS + 1];

fn complement(value: Limbs) -> Complement {
    let mut bits = core::array::from_fn(|at| value.magnitude.get(at).copied().unwrap_or(0));
    if value.is_negative {
        negate(&mut bits);
    }
    bits
}

fn negate(bits: &mut Complement) {
    let mut borrow = false;
    for limb in bits {
        (*limb, borrow) = 0u64.borrowing_sub(*limb, borrow);
    }
}

/// Rounds towards zero. Nothing for a divisor of zero.
fn divide<'o>(a: Limbs, b: Limbs, wants_remainder: bool, out: &'o mut Buffer) -> Option<Limbs<'o>> {
    let (shift, len) = (b.magnitude.last()?.leading_zeros(), b.magnitude.len());
    let (mut rest, mut divisor) = ([0; MAX_LIMBS + 1], [0; MAX_LIMBS]);
    limbs::scale(b.magnitude, 1 << shift, &mut divisor);
    rest[a.magnitude.len()] = limbs::scale(a.magnitude, 1 << shift, &mut rest);
    let used = a.magnitude.len().max(len) + 1;
    limbs::divide(&mut rest[..used], &divisor[..len], out);
    if !wants_remainder {
        return Some(Limbs::new(
            a.is_negative != b.is_negative,
            &out[..used - len],
        ));
    }
    for at in 0..len {
        out[at] = ((u128::from(rest[at + 1]) << 64 | u128::from(rest[at])) >> shift) as u64;
    }
    Some(Limbs::new(a.is_negative, &out[..len]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use IntOp::*;
    use alloc::vec::Vec;
    use num_bigint::{BigInt, Sign};
    use num_traits::Signed;

    fn big(value: Limbs) -> BigInt {
        let bytes = Vec::from_iter(value.magnitude.iter().flat_map(|limb| limb.to_le_bytes()));
        BigInt::from_bytes_le(
            if value.is_negative {
                Sign::Minus
            } else {
                Sign::Plus
            },
            &bytes,
        )
    }

    #[test]
    fn every_operation_agrees_with_big_integers() {
        let mut random = fastrand::Rng::with_seed(1);
        let checked = [
            Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight,
        ];
        let others = [
            WrappingAdd,
            WrappingSubtract,
            WrappingMultiply,
            WrappingDivide,
            SaturatingMultiply,
        ];
        for _ in 0..4000 {
            let bits = random.choice([129, 192, 255, 256, 257, 511, 512]).unwrap();
            let width = Width {
                bits,
                signed: random.bool(),
            };
            let [a, b] = [(); 2].map(|()| {
                let limb = |it: &mut fastrand::Rng| {
                    [0, 1, 1 << 63, u64::MAX, it.u64(..), it.u64(..600)][it.usize(..6)]
                };
                let limbs = Vec::from_iter((0..random.usize(..=8)).map(|_| limb(&mut random)));
                width.wrap(big(Limbs::new(random.bool(), &limbs)))
            });
            let (x, y) = (a.to_u64_digits().1, b.to_u64_digits().1);
            let (x, y) = (
                Limbs::new(a.is_negative(), &x),
                Limbs::new(b.is_negative(), &y),
            );
            assert_eq!(x.compare(y), a.cmp(&b));
            for op in checked.into_iter().chain(others) {
                let fixed = width.apply_fixed(op, x, y, &mut [u64::MAX; _]).map(big);
                let saturates = op == SaturatingMultiply && !width.holds(&(&a * &b));
                let expected = width.apply(op, &a, &b).ok().filter(|_| !saturates);
                assert_eq!(fixed, expected, "{op:?} of {a} and {b} in {width:?}");
            }
        }
    }
}
