//! Lets `object` parse a file of which only the parts that it asks for are read.

use std::ops::Range;

use object::ReadRef;
use resid_graph::Contents;

#[derive(Clone, Copy)]
pub(crate) struct Image<'a>(pub &'a Contents);

impl<'a> ReadRef<'a> for Image<'a> {
    fn len(self) -> Result<u64, ()> {
        Ok(self.0.size() as u64)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        let end = offset.checked_add(size).ok_or(())?;
        self.0.get(offset as usize..end as usize).ok_or(())
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let mut end = range.start;
        while end < range.end.min(self.len()?) {
            let bytes = self.0.from(end as usize);
            match bytes.iter().position(|&byte| byte == delimiter) {
                Some(more) => {
                    return self.read_bytes_at(range.start, end + more as u64 - range.start);
                }
                None => end += bytes.len() as u64,
            }
        }
        Err(())
    }
}
