//! Puts a build's files in place.
//!
//! Invariant: the old binary and graph stay a working pair until both new files are complete, and a
//! failure leaves nothing behind. New files are made in a folder beside the output, then renamed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use resid_graph::{FileSums, Graph, graph_path, is_source_path};
use resid_load::Files;
use resid_lower::{Linkable, Lowered, Stamp};
use resid_system::Stream;
use tempfile::TempDir;

use crate::error::Error;
use crate::interrupt;

/// Refuses an output that would replace a source file or a folder.
pub(crate) fn check_destination(output: &Path, sources: &Files) -> Result<(), Error> {
    for path in [output.to_owned(), graph_path(output)] {
        if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(Error::OverFolder(path));
        }
        if is_source_path(&path) || sources.contains(&path) {
            return Err(Error::OverSource(path));
        }
    }
    Ok(())
}

/// Writes the program if there is one, and its graph if `with_graph`; a stale graph goes.
pub(crate) fn write(
    output: &Path,
    graph: &Graph,
    program: Option<&Lowered>,
    with_graph: bool,
) -> Result<(), Error> {
    // A device such as /dev/null is written to, not replaced, and has nothing beside it.
    let is_device =
        output.metadata().is_ok_and(|metadata| !metadata.is_file()) || stream_at(output).is_some();
    let folder = match output.parent() {
        Some(folder) if !is_device => Path::new(".").join(folder),
        _ => std::env::temp_dir(),
    };
    interrupt::deferred(|| {
        let stage = Stage::new(&folder).map_err(Error::writing(output))?;
        let (sums, linkable) = side_by_side(
            || with_graph.then(|| stage.save_graph(graph)).transpose(),
            || {
                program
                    .map(|program| linkable(program, graph, with_graph))
                    .transpose()
            },
        );
        let sums = sums.map_err(Error::writing(graph_path(output)))?;
        if let Some((linkable, program)) = linkable?.zip(program) {
            let stamp = sums.as_ref().map(|sums| stamp(graph, program, sums, &[]));
            linkable.link(stamp, &stage.binary())?;
        }
        interrupt::check()?;
        let placed = match (is_device, program) {
            (true, None) => Ok(()),
            (true, Some(_)) => {
                fs::read(stage.binary()).and_then(|bytes| write_through(output, &bytes))
            }
            (false, None) => fs::rename(stage.graph(), graph_path(output)),
            (false, Some(_)) => stage.replace_pair(output, with_graph),
        };
        placed.map_err(Error::writing(output))
    })
}

/// Writes what is left of the program as source, whole or not at all. A link or a device is
/// written through.
pub(crate) fn write_listing(path: &Path, graph: &Graph) -> Result<(), Error> {
    let text = resid_graph::unparse(graph);
    let written = match (path.symlink_metadata(), path.parent()) {
        (Ok(metadata), _) if !metadata.is_file() => write_through(path, text.as_bytes()),
        (_, folder) => interrupt::deferred(|| {
            let stage = Stage::new(&Path::new(".").join(folder.unwrap_or(path)))?;
            create_for(graph, &stage.text())?.write_all(text.as_bytes())?;
            fs::rename(stage.text(), path)
        }),
    };
    written.map_err(Error::writing(path))
}

/// Writes to standard output, in colour if that is wanted.
pub(crate) fn print(text: &str) -> Result<(), Error> {
    unless_reader_left(Stream::Output.write_styled(text)).map_err(Error::Output)
}

/// The standard stream that a link such as /dev/stdout leads to.
pub(crate) fn stream_at(path: &Path) -> Option<Stream> {
    Stream::leading_to(&path.metadata().ok().filter(|_| path.is_symlink())?)
}

fn write_through(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match stream_at(path) {
        Some(mut stream) => unless_reader_left(stream.write_all(bytes)),
        None => fs::write(path, bytes),
    }
}

/// A reader such as `head` may leave as soon as it has what it wants.
fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// A new file that is to hold the graph's values.
fn create_for(graph: &Graph, path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true).mode(graph.file_mode());
    options.open(path)
}

/// Links a program that has no name, so that nothing is left of it once it is closed.
pub(crate) fn link_unnamed(
    graph: &Graph,
    program: &Lowered,
    with_graph: bool,
) -> Result<File, Error> {
    interrupt::deferred(|| {
        let folder = std::env::temp_dir();
        if resid_system::forbids_running(&folder) {
            return Err(Error::NoExec(folder));
        }
        let stage = Stage::new(&folder).map_err(Error::writing(folder))?;
        let mut carried = Vec::new();
        let sums = with_graph.then(|| {
            graph
                .encode_to(&mut carried)
                .expect("memory takes any write")
        });
        let stamp = sums
            .as_ref()
            .map(|sums| stamp(graph, program, sums, &carried));
        linkable(program, graph, with_graph)?.link(stamp, &stage.binary())?;
        File::open(stage.binary()).map_err(Error::Start)
    })
}

fn stamp<'a>(
    graph: &Graph,
    program: &Lowered,
    sums: &'a FileSums,
    carried_graph: &'a [u8],
) -> Stamp<'a> {
    Stamp {
        graph_hash: sums.hash,
        // A release build's twin needs all of the graph.
        graph_digests: if program.is_debug() {
            &sums.digests
        } else {
            &[]
        },
        program_id: graph.program_id(),
        carried_graph,
    }
}

fn linkable(program: &Lowered, graph: &Graph, with_graph: bool) -> Result<Linkable, Error> {
    let build_dir = std::env::current_dir().map_err(Error::NoCurrentFolder)?;
    Ok(program.linkable(graph, &build_dir, with_graph))
}

/// Does two jobs at once.
fn side_by_side<A, B: Send>(
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(|| resid_graph::on_large_stack(second));
        let first = first();
        (
            first,
            second.join().unwrap_or_else(|panic| resume_unwind(panic)),
        )
    })
}

/// The folder in which new files are completed.
struct Stage(TempDir);

impl Stage {
    fn new(parent: &Path) -> io::Result<Self> {
        // Asked first, as tempfile's own error would name a folder that the user never chose.
        parent.metadata()?;
        let folder = tempfile::Builder::new()
            .prefix(".residc")
            .tempdir_in(parent);
        folder.map(Stage).map_err(|error| error.kind().into())
    }

    fn binary(&self) -> PathBuf {
        self.0.path().join("program")
    }

    fn graph(&self) -> PathBuf {
        self.0.path().join("graph")
    }

    fn text(&self) -> PathBuf {
        self.0.path().join("text")
    }

    fn save_graph(&self, graph: &Graph) -> io::Result<FileSums> {
        let mut file = BufWriter::new(create_for(graph, &self.graph())?);
        let sums = graph.encode_to(&mut file)?;
        file.flush()?;
        Ok(sums)
    }

    /// Two files cannot be renamed at once, so the old graph is kept until the binary is in place.
    fn replace_pair(&self, output: &Path, with_graph: bool) -> io::Result<()> {
        let (graph, old_graph) = (graph_path(output), self.0.path().join("old graph"));
        let had_graph = graph.exists();
        if had_graph {
            fs::rename(&graph, &old_graph)?;
        }
        let place_graph = || {
            if with_graph {
                fs::rename(self.graph(), &graph)
            } else {
                Ok(())
            }
        };
        let replaced = place_graph().and_then(|()| fs::rename(self.binary(), output));
        if replaced.is_err() {
            _ = if had_graph {
                fs::rename(&old_graph, &graph)
            } else {
                fs::remove_file(&graph)
            };
        }
        replaced
    }
}
