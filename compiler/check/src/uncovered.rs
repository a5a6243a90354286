//! Names that belong to parts of the language that this compiler leaves out, or to its own insides.

use crate::checker::Checker;
use crate::report::quote;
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
        "networking",
        &[
            "network",
            "resid_tcp_",
            "resid_udp_",
            "resid_net_",
            "resid_tls_",
            "resid_unix_",
        ],
    ),
    ("terminals", &["terminal", "resid_term_", "resid_tty_"]),
    ("displays", &["display", "resid_disp_", "resid_display_"]),
    (
        "the low-level builtins beneath the standard library",
        &["resid_"],
    ),
];

impl Checker<'_> {
    /// The error for an unknown name that is reserved.
    pub fn reserved_name(&self, node: NodeId, name: &str) -> Option<Diagnostic> {
        if INTERNAL_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        {
            let message = format!("{} is internal to the compiler", quote(name));
            return Some(
                self.coded("E0220", node, message)
                    .label("programs cannot use it"),
            );
        }
        let means = |word: &&str| name == *word || (word.ends_with('_') && name.starts_with(word));
        let (feature, _) = FEATURES.iter().find(|(_, names)| names.iter().any(means))?;
        let error = self.error(node, format!("this compiler does not cover {feature}"));
        Some(error.label(format!("{} is not available", quote(name))))
    }
}
