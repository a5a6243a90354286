//! Names that belong to parts of the language that this compiler leaves out, or to its own insides.

use crate::draft::Draft;
use crate::errors::quote;
use resid_graph::{Diagnostic, NodeId};

const INTERNAL_PREFIXES: [&str; 3] = ["resid_raw_", "resid_arena_", "resid_bulk_"];

/// Each feature with its names; one that ends in `_` is a prefix.
const FEATURES: &[(&str, &[&str])] = &[
    (
        "secret values",
        &["Secret", "secret", "classify", "declassify"],
    ),
    (
        "integrity labels and attestation",
        &["Internal", "External", "Attested", "attest", "endorse"],
    ),
    (
        "layout, word and register types",
        &["Layout", "Word", "Register", "Reg"],
    ),
    ("vectors", &["Vec"]),
    ("devices", &["Device", "device"]),
    (
        "networking other than TCP",
        &["resid_udp_", "resid_net_", "resid_tls_", "resid_unix_"],
    ),
    (
        "the date modules",
        &["clock_sleep", "clock_today_utc", "clock_now_utc"],
    ),
    ("displays", &["display", "resid_disp_", "resid_display_"]),
    (
        "the low-level builtins beneath the standard library",
        &[ANY_BUILTIN],
    ),
];

const ANY_BUILTIN: &str = "resid_";

/// Whether only its first word makes a name reserved, so that it may be meant for a builtin that exists.
pub(crate) fn may_be_misspelt(name: &str) -> bool {
    let features = FEATURES.iter().flat_map(|(_, words)| *words);
    let mut others = features
        .chain(&INTERNAL_PREFIXES)
        .filter(|&&word| word != ANY_BUILTIN);
    !others.any(|word| means(word, name))
}

fn means(word: &str, name: &str) -> bool {
    name == word || (word.ends_with('_') && name.starts_with(word))
}

/// The error for an unknown name that is reserved.
pub(crate) fn reserved_name(draft: &Draft, node: NodeId, name: &str) -> Option<Diagnostic> {
    if INTERNAL_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        let message = format!("{} is internal to the compiler", quote(name));
        return Some(
            draft
                .coded("E0220", node, message)
                .label("programs cannot use it"),
        );
    }
    let has_name = |words: &[&str]| words.iter().any(|word| means(word, name));
    let (feature, _) = FEATURES.iter().find(|(_, words)| has_name(words))?;
    let error = draft.error(node, format!("this compiler does not cover {feature}"));
    Some(error.label(format!("{} is not available", quote(name))))
}
