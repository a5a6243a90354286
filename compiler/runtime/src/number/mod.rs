//! Numbers that the processor does not have: integers of any width, `Dec`, `Float(16)` and
//! `Float(128)`.
//!
//! Invariant: no other pure module depends on this one, so programs without such numbers need not
//! link it.

mod dec;
mod fixed;
mod integer;
mod limbs;
mod soft;

pub use dec::Dec;
pub use integer::{IntOp, Width};
pub use limbs::Limbs;
pub use num_bigint::BigInt;
pub use soft::{FloatOp, Precision, quad_text};
