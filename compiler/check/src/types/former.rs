//! The constructors of types that are built in.

/// A built-in constructor of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
pub(crate) enum Former {
    Int,
    UInt,
    Float,
    Dec,
    Str,
    Bytes,
    StrBuf,
    BytesBuf,
    List,
    ListBuf,
    Map,
    Set,
    /// Its arguments are the result and then the parameters.
    #[strum(serialize = "closure")]
    Closure,
}
