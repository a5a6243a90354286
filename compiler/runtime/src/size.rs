//! Sizes as users write them.

/// Each suffix, with the power of two that it stands for; the largest first.
pub const UNITS: [(char, u32); 3] = [('G', 30), ('M', 20), ('K', 10)];

/// The bytes that a text such as `4096`, `256M` or `2GiB` means.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim_end_matches(['B', 'b', 'I', 'i']);
    let scaled = UNITS.iter().find_map(|&(unit, shift)| {
        let digits = text.strip_suffix([unit, unit.to_ascii_lowercase()])?;
        Some((digits, shift))
    });
    let (digits, shift) = scaled.unwrap_or((text, 0));
    let count: u64 = digits.trim_ascii().parse().ok()?;
    count.checked_mul(1 << shift)
}
