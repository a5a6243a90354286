//! The cryptographic builtins as generated code calls them. Only the extended object exports them.

use super::abort::OrAbort;
use super::list::{Ints, OwnedList};
use crate::{crypto, text};

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_sha1(message: Ints) -> OwnedList {
    OwnedList::of_bytes(&crypto::sha1(&message.low_bytes()))
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_sha256(message: Ints) -> OwnedList {
    OwnedList::of_bytes(&text::sha256(&message.low_bytes()))
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_sha512(message: Ints) -> OwnedList {
    OwnedList::of_bytes(&crypto::sha512(&message.low_bytes()))
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_hmac_sha256(key: Ints, message: Ints) -> OwnedList {
    OwnedList::of_bytes(&crypto::hmac_sha256(&key.low_bytes(), &message.low_bytes()))
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_hkdf_expand(key: Ints, info: Ints, length: i64) -> OwnedList {
    let output = crypto::hkdf_expand(&key.low_bytes(), &info.low_bytes(), length);
    OwnedList::of_bytes(&output.or_abort())
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_pbkdf2_block(password: Ints, salt: Ints, rounds: i64, block: i64) -> OwnedList {
    let output = crypto::pbkdf2_block(&password.low_bytes(), &salt.low_bytes(), rounds, block);
    OwnedList::of_bytes(&output.or_abort())
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_ct_equal(left: Ints, right: Ints) -> bool {
    crypto::are_equal(&left, &right)
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_ed25519_key(seed: Ints) -> OwnedList {
    OwnedList::of_bytes(&crypto::public_key(&seed).or_abort())
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_ed25519_sign(seed: Ints, message: Ints) -> OwnedList {
    let signature = crypto::sign(&seed, &message.low_bytes());
    OwnedList::of_bytes(&signature.or_abort())
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_ed25519_verify(message: Ints, signature: Ints, key: Ints) -> bool {
    crypto::verify(&message.low_bytes(), &signature, &key)
}
