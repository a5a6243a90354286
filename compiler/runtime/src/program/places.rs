//! Which generated code has called the runtime, and where that call was written.

use super::{PROGRAM, stack};
use crate::layout::{AbortPlace, AbortPlaces};
use core::ffi::CStr;

unsafe extern "C" {
    #[link_name = "resid_abort_places"]
    static PLACES: AbortPlaces;
}

/// The place of an expression in the source.
pub struct Place {
    pub file: &'static [u8],
    pub line: u32,
    pub column: u32,
    pub function: &'static [u8],
}

/// The return addresses on the stack that lie in generated code, from its start; innermost first.
#[inline(always)]
pub fn callers() -> impl Iterator<Item = u32> {
    // SAFETY: the table never changes.
    let size = unsafe { PLACES.code_size };
    let addresses = stack::return_addresses(stack::frame_pointer().addr());
    addresses.filter_map(move |address| {
        let offset = u32::try_from(address.checked_sub(PROGRAM.code.addr())?).ok()?;
        (offset <= size).then_some(offset)
    })
}

/// The place of the innermost call that may abort.
pub fn of_abort() -> Option<Place> {
    // SAFETY: the rows follow the head, and the names follow those.
    unsafe {
        let first = (&raw const PLACES).add(1).cast::<AbortPlace>();
        let rows = core::slice::from_raw_parts(first, PLACES.count as usize);
        let row_of = |offset| rows.binary_search_by_key(&offset, |row| row.offset).ok();
        let row = rows[callers().find_map(row_of)?];
        let names = first.add(rows.len()).cast::<u8>().add(row.names as usize);
        let file = CStr::from_ptr(names.cast()).to_bytes();
        Some(Place {
            file,
            line: row.line,
            column: row.column,
            function: CStr::from_ptr(names.add(file.len() + 1).cast()).to_bytes(),
        })
    }
}
