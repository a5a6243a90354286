//! The arguments of `launch` and `attach`, which the protocol leaves to each adapter.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resid_engine::{Console, Entry, Launch};
use serde::Deserialize;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::protocol::{is_empty_table, parse};

/// How the session came by its program.
#[derive(Clone)]
pub enum Configuration {
    Launch(LaunchArguments),
    Attach(AttachArguments),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaunchArguments {
    program: Option<PathBuf>,
    recording: Option<PathBuf>,
    args: Option<Vec<String>>,
    cwd: Option<PathBuf>,
    env: Option<BTreeMap<String, Option<String>>>,
    stdin: Option<PathBuf>,
    pub test: Option<String>,
    pub console: Option<ConsoleKind>,
    stop_on_entry: Option<bool>,
    pub no_debug: Option<bool>,
    configure_on_restart: Option<bool>,
    links: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
pub enum ConsoleKind {
    #[serde(rename = "internalConsole")]
    DebugConsole,
    #[serde(rename = "integratedTerminal")]
    IntegratedTerminal,
    #[serde(rename = "externalTerminal")]
    ExternalTerminal,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachArguments {
    /// A number, or the text that a process picker gives.
    process_id: Option<Value>,
    core_file: Option<PathBuf>,
    pub program: Option<PathBuf>,
    stop_on_entry: Option<bool>,
    links: Option<bool>,
}

/// What `attach` is to open.
pub enum AttachTarget<'a> {
    Process(u32),
    Core(&'a Path),
}

impl Configuration {
    pub fn launch(arguments: Value) -> Result<Self> {
        parse(without_empty_tables(arguments)).map(Self::Launch)
    }

    pub fn attach(arguments: Value) -> Result<Self> {
        parse(arguments).map(Self::Attach)
    }

    /// Whether the client answers `initialized` at a restart as it does at the start.
    pub fn configures_on_restart(&self) -> bool {
        matches!(self, Self::Launch(launch) if launch.configure_on_restart == Some(true))
    }

    /// Whether the client wants lines of the console as links to their moments.
    pub fn has_links(&self) -> bool {
        let (Self::Launch(LaunchArguments { links, .. })
        | Self::Attach(AttachArguments { links, .. })) = self;
        *links == Some(true) && !self.is_without_debugging()
    }

    pub fn stops_on_entry(&self) -> bool {
        match self {
            Self::Launch(launch) => {
                launch.stop_on_entry == Some(true) && !self.is_without_debugging()
            }
            Self::Attach(attach) => attach.stop_on_entry == Some(true),
        }
    }

    pub fn is_without_debugging(&self) -> bool {
        matches!(
            self,
            Self::Launch(LaunchArguments {
                no_debug: Some(true),
                ..
            })
        )
    }
}

fn without_empty_tables(mut arguments: Value) -> Value {
    if let Some(options) = arguments.as_object_mut() {
        options.retain(|_, value| !is_empty_table(value));
    }
    arguments
}

impl LaunchArguments {
    /// The recording to replay, if that is what is asked.
    pub fn recording(&self) -> Option<PathBuf> {
        Some(self.in_directory(self.recording.as_ref()?))
    }

    /// What to run of the program.
    pub fn entry(&self) -> Entry {
        self.test.clone().map_or(Entry::Main, Entry::Test)
    }

    /// The file to debug, which a recording can do without.
    pub fn target(&self) -> Option<PathBuf> {
        let program = self.in_directory(self.program.as_ref()?);
        // Answers name files as the compiler was given them, and editors give absolute paths.
        let here = std::env::current_dir().unwrap_or_default();
        let short = program
            .strip_prefix(here)
            .ok()
            .filter(|path| path.extension().is_some());
        Some(short.unwrap_or(&program).to_owned())
    }

    /// The same in the engine's terms.
    pub fn to_launch(&self, console: Console) -> Launch {
        let environment = self.env.iter().flatten();
        Launch {
            arguments: self.args.iter().flatten().map(Into::into).collect(),
            directory: self.directory().map(Path::to_owned),
            environment: environment
                .map(|(name, value)| (name.into(), value.as_ref().map(Into::into)))
                .collect(),
            stdin: self.stdin.as_deref().map(|file| self.in_directory(file)),
            console,
            ..Launch::default()
        }
    }

    fn directory(&self) -> Option<&Path> {
        self.cwd
            .as_deref()
            .filter(|path| !path.as_os_str().is_empty())
    }

    fn in_directory(&self, path: &Path) -> PathBuf {
        self.directory()
            .map_or_else(|| path.to_owned(), |directory| directory.join(path))
    }
}

impl AttachArguments {
    pub fn target(&self) -> Result<AttachTarget<'_>> {
        match (&self.process_id, &self.core_file) {
            (Some(id), None) => {
                let text = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
                match text.trim().parse::<i32>() {
                    Ok(pid @ 1..) => Ok(AttachTarget::Process(pid.unsigned_abs())),
                    _ => Err(Failure::BadProcessId(id.to_string())),
                }
            }
            (None, Some(core)) => Ok(AttachTarget::Core(core)),
            _ => Err(Failure::AttachTarget),
        }
    }
}
