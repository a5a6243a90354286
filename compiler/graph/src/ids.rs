//! Typed indices into the graph's tables. Each is dense from 0, and the same on every build.

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of the entry at this position of its table.
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("the limits on input keep tables far smaller"))
            }

            /// The position in its table.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index_type! {
    /// A node; it prints as `#17`.
    NodeId
}
index_type! {
    /// An interned type: equal ids mean equal types.
    TypeId
}
index_type! {
    /// An interned piece of text.
    Name
}
index_type! {
    /// A source file; the main file is the first.
    FileId
}

impl std::fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}
