//! Writes a recording, as the runtime's recorder would have.

use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use resid_runtime::recording::{Entry, Seal, Start, Tag, preamble};
use tempfile::NamedTempFile;

use super::Recording;
use crate::{Error, Result};

impl Recording {
    /// Makes a new file that only its owner can read, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let save = || {
            let file = NamedTempFile::new_in(Path::new(".").join(path.parent().unwrap_or(path)))?;
            self.write_to(file.as_file())?;
            file.persist_noclobber(path).map_err(io::Error::from)
        };
        // The error's own text would name the temporary file.
        save().map(drop).map_err(|error| Error::CannotSave {
            path: path.to_owned(),
            cause: error.kind(),
        })
    }

    pub(super) fn write_to(&self, output: impl Write) -> io::Result<()> {
        let mut writer = Writer {
            output: BufWriter::new(output),
            sum: 0,
        };
        writer.output.write_all(&preamble())?;
        let start = Start {
            program: self.program,
            build: self.build,
            entry: self.entry,
            stack_size: self.stack_size,
            binary: self.binary.as_os_str().as_bytes(),
        };
        writer.add_whole(Tag::Start, &start.pack())?;
        if let Some(graph) = &self.graph {
            writer.add_whole(Tag::Graph, graph)?;
        }
        writer.seal(Seal::default())?;
        let mut rest = &self.entries[..];
        while let Some(entry) = Entry::take(&mut rest) {
            match Seal::unpack(entry.payload).filter(|_| entry.tag == Tag::Seal) {
                Some(seal) => writer.seal(seal)?,
                None => writer.add(entry)?,
            }
        }
        writer.add_whole(Tag::End, &self.end.pack())?;
        writer.seal(self.last)?;
        writer.output.flush()
    }
}

struct Writer<W: Write> {
    output: BufWriter<W>,
    sum: u64,
}

impl<W: Write> Writer<W> {
    fn add(&mut self, entry: Entry) -> io::Result<()> {
        self.sum = entry.add_to(self.sum);
        self.output.write_all(&entry.head())?;
        self.output.write_all(entry.payload)
    }

    fn add_whole(&mut self, tag: Tag, payload: &[u8]) -> io::Result<()> {
        Entry::split(tag, 0, payload).try_for_each(|entry| self.add(entry))
    }

    fn seal(&mut self, seal: Seal) -> io::Result<()> {
        self.output.write_all(&seal.entry(self.sum))
    }
}
