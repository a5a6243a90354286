//! Decides which calls get a copy of their function, reduced under the arguments that they know.
//!
//! Specialising a recursion ends for three reasons. The *whistle* blows when a request is an earlier
//! one grown larger, and what grew becomes unknown. A function has a bounded number of copies. And
//! the whole program has a budget. Only *control* values, known positions in known code, are exempt
//! from the first two, since they are finitely many: that is how an interpreter loses its dispatch.

pub mod copies;
pub mod indexing;
pub mod request;
