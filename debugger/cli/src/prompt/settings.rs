//! `show`: the settings of both the prompt and the engine.

use std::ffi::OsStr;

use resid_engine::Launch;

use super::Prompt;
use crate::commands::{self, words};
use crate::error::{Error, Result};

const NAMES: [&str; 6] = [
    "args",
    "cwd",
    "environment",
    "history-limit",
    "step-into-library",
    "stop-on-abort",
];

impl Prompt {
    pub(crate) fn show_settings(&mut self, wanted: &str) -> Result {
        let mut names = NAMES.to_vec();
        names.retain(|name| name.starts_with(wanted));
        if names.is_empty() {
            let (wanted, names) = (words::shortened(wanted), NAMES.join(", "));
            let problem = format!("there is no setting `{wanted}`\nhelp: the settings are {names}");
            return Err(Error::Refused(problem));
        }
        for name in names {
            let value = self.setting(name)?;
            self.screen.line(format!("{name}: {value}"))?;
        }
        Ok(())
    }

    fn setting(&mut self, name: &str) -> Result<String> {
        let launch = &self.launch;
        Ok(match name {
            "args" => listed(invocation(launch), " ", "none"),
            "cwd" => match &launch.directory {
                Some(directory) => directory.display().to_string(),
                None => "the debugger's".to_owned(),
            },
            "environment" => listed(environment(launch), ", ", "the debugger's"),
            _ if self.debugger.is_none() => "can be set once a program is open".to_owned(),
            "history-limit" => commands::history_limit(self.context()?.debugger),
            "step-into-library" => match self.context()?.debugger.steps_into_library {
                true => "on".to_owned(),
                false => "off".to_owned(),
            },
            _ => commands::abort_choice(self.context()?.debugger).to_owned(),
        })
    }
}

fn listed(items: Vec<String>, separator: &str, if_empty: &str) -> String {
    match items.is_empty() {
        true => if_empty.to_owned(),
        false => items.join(separator),
    }
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    shell_words::quote(&word.as_ref().to_string_lossy()).into_owned()
}

fn invocation(launch: &Launch) -> Vec<String> {
    let mut words: Vec<_> = launch.arguments.iter().map(quoted).collect();
    for (sign, path) in [('<', &launch.stdin), ('>', &launch.stdout)] {
        words.extend(path.iter().map(|path| format!("{sign} {}", quoted(path))));
    }
    words
}

fn environment(launch: &Launch) -> Vec<String> {
    let changes = launch.environment.iter().map(|(name, value)| match value {
        Some(value) => format!("{}={}", name.display(), quoted(value)),
        None => format!("no {}", name.display()),
    });
    changes.collect()
}
