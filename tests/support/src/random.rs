//! The two settings that every random test obeys, so that a run can be repeated or lengthened.

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().expect("a whole number"))
}

/// The seed: 1, or `RESID_FUZZ_SEED`.
pub fn fuzz_seed() -> u64 {
    setting("RESID_FUZZ_SEED")
}

/// How many cases to try: the usual number, times `RESID_FUZZ_ROUNDS`.
pub fn fuzz_cases(usual: u64) -> u64 {
    usual * setting("RESID_FUZZ_ROUNDS")
}
