//! Unpacks the lldb and gdb plugins, and starts those debuggers with them loaded.
//!
//! Invariant: the folder is named after the scripts and the `resid-why` that they are to run, so
//! two installed versions never share one, and each file in it is replaced whole or not at all.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use resid_cli::{Arguments, Step};
use resid_system::{CacheError, Stream, cache_folder};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../lldb-scripts/", $path)))),*]
    };
}

/// Each file of `lldb-scripts`, by its path there.
const SCRIPTS: &[(&str, &str)] = &embedded![
    "resid.py",
    "resid_gdb.py",
    "resid_plugin/__init__.py",
    "resid_plugin/commands.py",
    "resid_plugin/display.py",
    "resid_plugin/gdb_commands.py",
    "resid_plugin/gdb_formatters.py",
    "resid_plugin/layout.py",
    "resid_plugin/lldb_commands.py",
    "resid_plugin/lldb_formatters.py",
    "resid_plugin/numbers.py",
    "resid_plugin/order.py",
    "resid_plugin/sharing.py",
    "resid_plugin/values.py",
];

/// Debian's packages name lldb only with its version.
const LLDB_VERSIONS: std::ops::Range<u32> = 16..40;

/// A debugger that has a plugin.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Host {
    /// LLVM's debugger
    Lldb,
    /// The GNU debugger
    Gdb,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Cache(#[from] CacheError),
    #[error(
        "cannot start {name}: {cause}\nhelp: install it, on Debian with `apt install {packages}`"
    )]
    Start {
        name: &'static str,
        packages: &'static str,
        cause: io::Error,
    },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error(transparent)]
    Target(#[from] resid_engine::Error),
    /// As the compiler rendered them.
    #[error("{0}")]
    Build(String),
}

impl Host {
    /// Prints the path of the plugin, for the debugger's own command that loads it.
    pub fn print_script(self) -> ExitCode {
        let printed = self.script().and_then(|script| {
            let line = [script.as_os_str().as_bytes(), b"\n"].concat();
            Stream::Output.write_all(&line).map_err(Error::Output)
        });
        printed.map_or_else(fail, |()| ExitCode::SUCCESS)
    }

    /// Becomes the debugger, so that signals, the terminal and the status are its own.
    pub fn launch(self, arguments: &Arguments) -> ExitCode {
        fail(match self.options(arguments) {
            Ok(options) => self.exec(&options),
            Err(error) => error,
        })
    }

    fn script(self) -> Result<PathBuf, Error> {
        Ok(unpack()?.join(match self {
            Host::Lldb => "resid.py",
            Host::Gdb => "resid_gdb.py",
        }))
    }

    /// The debugger's spelling of our own command line.
    fn options(self, arguments: &Arguments) -> Result<Vec<OsString>, Error> {
        let script = self.script()?;
        let mut options = Vec::<OsString>::new();
        let mut add = |option: &str, value: &OsStr| options.extend([option.into(), value.into()]);
        let (command, file, rest) = match self {
            Host::Lldb => ("--one-line", "--source", "--"),
            Host::Gdb => ("-ex", "-x", "--args"),
        };
        match self {
            Host::Lldb => {
                // Given a path, lldb passes it to Python as text, which in the C locale cannot hold accents.
                let folder = script.parent().expect("it lies in the cache").as_os_str();
                let folder = folder.as_bytes().escape_ascii();
                let search =
                    format!("script import os, sys; sys.path.insert(0, os.fsdecode(b'{folder}'))");
                add("--one-line-before-file", search.as_ref());
                add(
                    "--one-line-before-file",
                    "command script import resid".as_ref(),
                );
            }
            Host::Gdb => add("-ix", script.as_ref()),
        }
        if let Some(pid) = arguments.pid {
            add("-p", pid.to_string().as_ref());
        }
        if let Some(core) = &arguments.core {
            add("--core", core.as_ref());
        }
        for step in &arguments.script.0 {
            match step {
                Step::Command(line) => add(command, line.as_ref()),
                Step::File(path) => add(file, path.as_ref()),
            }
        }
        options.extend(arguments.batch.then(|| "--batch".into()));
        options.extend((arguments.quiet && matches!(self, Host::Gdb)).then(|| "--quiet".into()));
        if let Some((target, own)) = arguments.program() {
            options.extend([rest.into(), binary(&target, arguments)?.into()]);
            options.extend_from_slice(own);
        }
        Ok(options)
    }

    /// Returns only if the debugger did not start.
    fn exec(self, options: &[OsString]) -> Error {
        let (name, packages, versions) = match self {
            Host::Lldb => ("lldb", "lldb-19 python3-lldb-19", LLDB_VERSIONS),
            Host::Gdb => ("gdb", "gdb", 0..0),
        };
        let mut cause = Command::new(name).args(options).exec();
        for version in versions.rev() {
            if cause.kind() == io::ErrorKind::NotFound {
                cause = Command::new(format!("{name}-{version}"))
                    .args(options)
                    .exec();
            }
        }
        Error::Start {
            name,
            packages,
            cause,
        }
    }
}

fn fail(error: Error) -> ExitCode {
    match error {
        Error::Build(rendered) => Stream::complain(rendered),
        _ => Stream::complain(format_args!("error: {error}")),
    }
    ExitCode::FAILURE
}

/// The target itself, or the build of a source file. That outlives us, so it goes into the cache,
/// where the next build of the same file replaces it.
fn binary(target: &Path, arguments: &Arguments) -> Result<PathBuf, Error> {
    if !resid_graph::is_source_path(target) {
        return match arguments.test {
            Some(_) => Err(resid_engine::Error::TestOfBinary.into()),
            None => Ok(Path::new(".").join(target)),
        };
    }
    let source = std::path::absolute(target).unwrap_or_default();
    let name = source.file_stem().unwrap_or("program".as_ref());
    let output = cache_folder("build", &[source.as_os_str().as_bytes()])?.join(name);
    let notes = crate::build(target, &output, arguments.entry()).map_err(Error::Build)?;
    notes.lines().for_each(Stream::complain);
    Ok(output)
}

/// The folder of the plugins, with a link to the `resid-why` that was installed with this tool.
fn unpack() -> Result<PathBuf, Error> {
    let resid_why = std::env::current_exe().unwrap_or_default();
    let resid_why = resid_why.with_file_name("resid-why");
    let mut contents: Vec<_> = SCRIPTS.iter().map(|(_, text)| text.as_bytes()).collect();
    contents.push(resid_why.as_os_str().as_bytes());
    let folder = cache_folder("plugins", &contents)?;
    let fill = || {
        for (name, text) in SCRIPTS {
            replace(&folder.join(name), text)?;
        }
        match std::os::unix::fs::symlink(&resid_why, folder.join("resid-why")) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            linked => linked,
        }
    };
    match fill() {
        Ok(()) => Ok(folder),
        Err(cause) => Err(CacheError::Unwritable { folder, cause }.into()),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().expect("it lies in the cache");
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
