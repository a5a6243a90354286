//! Types, apart from any text that names them.

pub mod former;
pub mod number;
pub mod shapes;
pub mod table;
