//! The builtins beneath `crypto.resid` and `ed25519.resid`.
//!
//! Invariant: every algorithm is that of a RustCrypto or dalek crate. This module only checks arguments.

use crate::abort::Abort;
use alloc::vec;
use alloc::vec::Vec;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;

const SHA256_SIZE: usize = 32;
const MAX_EXPANSION: i64 = 255 * SHA256_SIZE as i64;
/// A block of PBKDF2 costs as much as all blocks up to it.
const LAST_BLOCK: i64 = 1024;

pub fn sha1(message: &[u8]) -> [u8; 20] {
    Sha1::digest(message).into()
}

pub fn sha512(message: &[u8]) -> [u8; 64] {
    Sha512::digest(message).into()
}

pub fn hmac_sha256(key: &[u8], message: &[u8]) -> [u8; SHA256_SIZE] {
    let hmac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
    hmac.chain_update(message).finalize().into_bytes().into()
}

pub fn hkdf_expand(key: &[u8], info: &[u8], length: i64) -> Result<Vec<u8>, Abort> {
    if !(0..=MAX_EXPANSION).contains(&length) {
        return Err(Abort::Argument("hkdf_expand: the length must be 0 to 8160"));
    }
    // The crate refuses a short key, which HMAC would pad with zeros like this.
    let mut key = key.to_vec();
    key.resize(key.len().max(SHA256_SIZE), 0);
    let mut output = vec![0; length as usize];
    let hkdf = Hkdf::<Sha256>::from_prk(&key).expect("the key is long enough");
    (hkdf.expand(info, &mut output)).expect("the length is in range");
    Ok(output)
}

/// One block of a derived key; the first is number 1.
pub fn pbkdf2_block(
    password: &[u8],
    salt: &[u8],
    rounds: i64,
    block: i64,
) -> Result<Vec<u8>, Abort> {
    let Ok(rounds @ 1..) = u32::try_from(rounds) else {
        let problem = "pbkdf2_hmac_sha256: the iterations must be 1 to 4294967295";
        return Err(Abort::Argument(problem));
    };
    if !(1..=LAST_BLOCK).contains(&block) {
        let problem = "pbkdf2_hmac_sha256: the block index must be 1 to 1024";
        return Err(Abort::Argument(problem));
    }
    let mut key = vec![0; block as usize * SHA256_SIZE];
    pbkdf2::pbkdf2_hmac::<Sha256>(password, salt, rounds, &mut key);
    Ok(key.split_off(key.len() - SHA256_SIZE))
}

/// Its time depends only on the lengths.
pub fn are_equal(a: &[i64], b: &[i64]) -> bool {
    a.ct_eq(b).into()
}

/// The numbers as bytes, if each is one and there are exactly so many.
fn exactly<const SIZE: usize>(numbers: &[i64]) -> Option<[u8; SIZE]> {
    let numbers = <&[i64; SIZE]>::try_from(numbers).ok()?;
    let all_bits = numbers.iter().fold(0, |bits, number| bits | number);
    (all_bits >> u8::BITS == 0).then(|| numbers.map(|number| number as u8))
}

fn signing_key(seed: &[i64]) -> Result<SigningKey, Abort> {
    let seed = exactly(seed).ok_or(Abort::Argument("ed25519: the seed must be 32 bytes"))?;
    Ok(SigningKey::from_bytes(&seed))
}

pub fn public_key(seed: &[i64]) -> Result<[u8; 32], Abort> {
    Ok(signing_key(seed)?.verifying_key().to_bytes())
}

pub fn sign(seed: &[i64], message: &[u8]) -> Result<[u8; 64], Abort> {
    Ok(signing_key(seed)?.sign(message).to_bytes())
}

/// Refuses keys and signatures that are malformed, of small order, or not reduced.
pub fn verify(message: &[u8], signature: &[i64], key: &[i64]) -> bool {
    let (Some(signature), Some(key)) = (exactly(signature), exactly(key)) else {
        return false;
    };
    VerifyingKey::from_bytes(&key)
        .and_then(|key| key.verify_strict(message, &Signature::from_bytes(&signature)))
        .is_ok()
}
