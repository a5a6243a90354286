//! The CBOR frame of the file: a map whose entries come in a fixed order.
//!
//! Small entries go through serde. Large ones are byte strings, of which the reader only notes the
//! place.

use std::io::{self, Read, Write};
use std::ops::Range;

use ciborium_ll::{Decoder, Encoder, Header};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::FileError;
use super::contents::{Contents, Digester};

/// What a binary holds of its graph's file.
pub struct FileSums {
    /// The BLAKE3 of all of it.
    pub hash: [u8; 32],
    /// For a large file, a digest of each block, with which it can be read in parts.
    pub digests: Vec<u8>,
}

/// Writes items, and hashes all that it writes.
pub(super) struct Writer<W> {
    output: W,
    hasher: blake3::Hasher,
    digester: Digester,
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.output.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.digester.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> Self {
        Self {
            output,
            hasher: blake3::Hasher::new(),
            digester: Digester::default(),
        }
    }

    pub fn header(&mut self, header: Header) -> io::Result<()> {
        Encoder::from(self).push(header)
    }

    /// Begins an entry of a map; its value must follow.
    pub fn key(&mut self, key: &str) -> io::Result<&mut Self> {
        Encoder::from(&mut *self).text(key, None)?;
        Ok(self)
    }

    pub fn item(&mut self, item: &impl Serialize) -> io::Result<()> {
        ciborium::into_writer(item, self).map_err(|error| match error {
            ciborium::ser::Error::Io(error) => error,
            ciborium::ser::Error::Value(message) => io::Error::other(message),
        })
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        Encoder::from(self).bytes(bytes, None)
    }

    /// Ends the file with the hash of all so far.
    pub fn checksum(&mut self) -> io::Result<FileSums> {
        self.header(Header::Bytes(Some(blake3::OUT_LEN)))?;
        let checksum = self.hasher.finalize();
        self.write_all(checksum.as_bytes())?;
        Ok(FileSums {
            hash: self.hasher.finalize().into(),
            digests: std::mem::take(&mut self.digester).finish(),
        })
    }
}

/// The hash of a whole file, if it ends with its checksum. One pass gives both.
pub(super) fn verified_hash(file: &[u8]) -> Option<[u8; 32]> {
    let (body, checksum) = file.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    let mut hasher = blake3::Hasher::new();
    let is_intact = hasher.update(body).finalize() == *checksum;
    is_intact.then(|| hasher.update(checksum).finalize().into())
}

/// Reads items in order. `None` means that the next one is not what was asked for.
pub(super) struct Reader<'a> {
    pub file: &'a Contents,
    position: usize,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.from(self.position).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Contents) -> Self {
        Self { file, position: 0 }
    }

    pub fn header(&mut self) -> Option<Header> {
        Decoder::from(self).pull().ok()
    }

    pub fn expect(&mut self, header: Header) -> Option<()> {
        (self.header()? == header).then_some(())
    }

    /// Passes the key of a map's entry; its value follows.
    pub fn key(&mut self, key: &str) -> Option<&mut Self> {
        self.expect(Header::Text(Some(key.len())))?;
        let text = self.pass(key.len())?;
        (self.file.get(text)? == key.as_bytes()).then_some(self)
    }

    /// Reads an entry of the outermost map, and blames it for any fault.
    pub fn entry<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T, FileError> {
        let value = self.key(key).and_then(read);
        value.ok_or(FileError::Malformed(key))
    }

    pub fn item<T: DeserializeOwned>(&mut self) -> Option<T> {
        ciborium::from_reader(self).ok()
    }

    /// Where in the file a byte string's contents lie.
    pub fn bytes(&mut self) -> Option<Range<usize>> {
        let Header::Bytes(Some(length)) = self.header()? else {
            return None;
        };
        self.pass(length)
    }

    fn pass(&mut self, length: usize) -> Option<Range<usize>> {
        let start = self.position;
        self.position = (start.checked_add(length)).filter(|&end| end <= self.file.size())?;
        Some(start..self.position)
    }
}
