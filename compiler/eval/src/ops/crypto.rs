//! The builtins beneath `crypto.resid` and `ed25519.resid`.

use super::bytes::low_bytes;
use super::{Operation, Outcome};
use resid_graph::{Builtin, Value};
use resid_runtime::{crypto, text};

/// What an HMAC of a short message costs, as bytes scanned; no hash costs less than part of one.
const HMAC_COST: usize = 1 << 9;
/// The same for a multiplication on the curve.
const CURVE_COST: usize = 1 << 16;

fn numbers(elements: &[Value]) -> Vec<i64> {
    let number = |element: &Value| element.to_i128().unwrap_or(0) as i64;
    elements.iter().map(number).collect()
}

fn cost(builtin: Builtin, inputs: &[Value]) -> usize {
    let count = |number: &i64| usize::try_from(*number).unwrap_or(0);
    let elements: usize = inputs.iter().map(|input| input.parts().len()).sum();
    let work = match (builtin, inputs) {
        (Builtin::Ed25519Key | Builtin::Ed25519Sign | Builtin::Ed25519Verify, _) => CURVE_COST,
        (_, [_, info, Value::Int(length)]) => {
            (count(length) / 32 + 1).saturating_mul(HMAC_COST + info.parts().len())
        }
        (_, [_, salt, Value::Int(rounds), Value::Int(block)]) => count(rounds)
            .saturating_mul(HMAC_COST)
            .saturating_add(salt.parts().len())
            .saturating_mul(count(block)),
        _ => HMAC_COST,
    };
    work.saturating_add(4 * elements)
}

impl Operation<'_> {
    pub(super) fn crypto(&mut self, builtin: Builtin, inputs: &[Value]) -> Outcome {
        use Value::{Int, List};
        self.budget.scan(cost(builtin, inputs))?;
        let bytes = match (builtin, inputs) {
            (Builtin::Sha1, [List(message)]) => Ok(crypto::sha1(&low_bytes(message)).into()),
            (Builtin::Sha256, [List(message)]) => Ok(text::sha256(&low_bytes(message)).into()),
            (Builtin::Sha512, [List(message)]) => Ok(crypto::sha512(&low_bytes(message)).into()),
            (Builtin::HmacSha256, [List(key), List(message)]) => {
                Ok(crypto::hmac_sha256(&low_bytes(key), &low_bytes(message)).into())
            }
            (Builtin::HkdfExpand, [List(key), List(info), Int(length)]) => {
                crypto::hkdf_expand(&low_bytes(key), &low_bytes(info), *length)
            }
            (Builtin::Pbkdf2Block, [List(password), List(salt), Int(rounds), Int(block)]) => {
                crypto::pbkdf2_block(&low_bytes(password), &low_bytes(salt), *rounds, *block)
            }
            (Builtin::Ed25519Key, [List(seed)]) => {
                crypto::public_key(&numbers(seed)).map(Vec::from)
            }
            (Builtin::Ed25519Sign, [List(seed), List(message)]) => {
                crypto::sign(&numbers(seed), &low_bytes(message)).map(Vec::from)
            }
            (Builtin::Ed25519Verify, [List(message), List(signature), List(key)]) => {
                let holds = crypto::verify(&low_bytes(message), &numbers(signature), &numbers(key));
                return Ok(Value::Bool(holds));
            }
            (Builtin::ConstantTimeEqual, [List(a), List(b)]) => {
                return Ok(Value::Bool(crypto::are_equal(&numbers(a), &numbers(b))));
            }
            _ => return Err(self.invalid()),
        };
        let bytes = self.or_abort(bytes)?;
        self.build_parts(bytes.len())?;
        Ok(Value::list(bytes.into_iter().map(|byte| Int(byte.into()))))
    }
}
