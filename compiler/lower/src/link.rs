//! Links a lowered program with the runtime, through the system's `cc`.
//!
//! Invariant: nothing of the temporary folder reaches the binary, so equal input gives equal bytes.

use crate::artifact::Lowered;
use crate::object::Stamp;
use resid_graph::Graph;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// The runtime brings its own `_start`. Debuggers want the index of unwind tables and the build id.
const FLAGS: [&str; 3] = [
    "-pie",
    "-nostartfiles",
    "-Wl,--gc-sections,--eh-frame-hdr,--build-id,-z,now",
];

/// Why no binary was made.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error(
        "cannot run `cc`, which links the program: {0}\n\
         help: install a C compiler (on Debian, `apt install gcc`) and put `cc` on the PATH"
    )]
    NoLinker(io::Error),
    #[error(
        "`cc` could not link the program ({status})\n{message}\n\
         help: check that `cc` can build a C program and that the disk has room"
    )]
    Failed { status: ExitStatus, message: String },
    #[error(
        "cannot write the linker's input in {}: {cause}\n\
         help: set TMPDIR to a writable folder that has room",
        folder.display()
    )]
    Scratch { folder: PathBuf, cause: io::Error },
}

/// A program that lacks only its stamp, so that it can be made while the graph is saved.
pub struct Linkable {
    object: crate::object::Writer,
    runtime: Vec<&'static [u8]>,
}

impl Lowered {
    /// Whether it has anchors and slots.
    pub fn is_debug(&self) -> bool {
        self.debug
    }
    /// Lays out code, data and DWARF, of which a release build without its graph has none. That names
    /// `build_dir`, which is absolute, as the folder that relative source paths start from.
    pub fn linkable(&self, graph: &Graph, build_dir: &Path, with_graph: bool) -> Linkable {
        Linkable {
            object: crate::object::write(self, graph, build_dir, with_graph),
            runtime: resid_runtime::objects(&self.parts),
        }
    }
}

impl Linkable {
    /// Writes the executable to `output`. A build without a graph has no stamp.
    pub fn link(self, stamp: Option<Stamp>, output: &Path) -> Result<(), LinkError> {
        let program = self.object.finish(stamp);
        let mut objects = self.runtime;
        objects.insert(0, &program);

        let scratch_error = |cause| LinkError::Scratch {
            folder: std::env::temp_dir(),
            cause,
        };
        let folder = tempfile::tempdir().map_err(scratch_error)?;
        let mut cc = Command::new("cc");
        // The leading `./` keeps a relative name from reading as an option.
        cc.args(FLAGS).arg("-o").arg(Path::new(".").join(output));
        for (index, bytes) in objects.iter().enumerate() {
            let path = folder.path().join(format!("resid{index}.o"));
            std::fs::write(&path, bytes).map_err(scratch_error)?;
            cc.arg(path);
        }

        let run = cc.output().map_err(LinkError::NoLinker)?;
        if run.status.success() {
            return Ok(());
        }
        let message = String::from_utf8_lossy(&run.stderr).trim_end().to_owned();
        Err(LinkError::Failed {
            status: run.status,
            message,
        })
    }
}
