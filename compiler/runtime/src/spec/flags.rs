//! What a format spec can ask for.

/// A parsed format spec. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    pub(super) width: Option<u8>,
    pub(super) align: Option<Align>,
    pub(super) fill: Option<char>,
    pub(super) sign: Option<Sign>,
    pub(super) radix: Option<u32>,
    pub(super) case: Option<Case>,
    pub(super) precision: Option<u16>,
    pub(super) style: Option<Style>,
    pub(super) group: bool,
    pub(super) trim: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Align {
    Left,
    Right,
    Center,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Plus,
    Space,
    Minus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Upper,
    Lower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Decimal,
    Scientific,
    Percent,
}
