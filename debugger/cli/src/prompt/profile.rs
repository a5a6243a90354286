//! The command `profile`.

use std::time::Duration;

use resid_explain::{Destination, profile_page};

use super::Prompt;
use crate::commands::words;
use crate::error::Result;
use crate::screen::{FAINT, paint};
use crate::show;

#[derive(Default)]
struct Options {
    all: bool,
    limit: Option<Duration>,
    page: Option<Destination>,
    stacks: Option<Destination>,
}

impl Options {
    /// Gives the rest too, which is for the program.
    fn parse(mut text: &str) -> Result<(Self, &str)> {
        let mut options = Self::default();
        loop {
            let (option, after_option) = words::split_first(text);
            let (value, mut rest) = words::split_first(after_option);
            match option {
                "--all" => (options.all, rest) = (true, after_option),
                "--html" => options.page = Some(Destination::of_page(&words::path(value)?)?),
                "--folded" => options.stacks = Some(Destination::of_stacks(&words::path(value)?)?),
                "--seconds" => options.limit = Some(seconds(value)?),
                "--" => return Ok((options, after_option)),
                _ => return Ok((options, text)),
            }
            text = rest;
        }
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.ok_or_else(|| words::expected("a number of seconds above zero", text))
}

impl Prompt {
    pub(crate) fn profile(&mut self, arguments: &str) -> Result {
        let (options, invocation) = Options::parse(arguments)?;
        let stays = self.context()?.debugger.is_attached() && invocation.is_empty();
        if !stays {
            self.launch = self.launch_with(invocation)?;
        }
        let launch = (!stays).then(|| self.launch.clone());
        let mut context = self.context()?;
        if stays && options.limit.is_none() {
            let notice = "Sampling until the process ends, or until Ctrl-C.";
            context.screen.line(paint(FAINT, notice))?;
        }
        let (profile, exit) = context.debugger.profile(launch.as_ref(), options.limit)?;
        context.view.select(0);
        context.screen.forget_interrupt();

        let graph = context.debugger.graph();
        let stacks = options
            .stacks
            .map(|it| it.write(graph, &profile.folded(graph)));
        let page = options
            .page
            .map(|it| it.write(graph, &profile_page(graph, &profile)));
        let report = profile.render(graph, options.all);
        match (exit, context.debugger.last_stop().cloned()) {
            (Some(exit), _) => show::exit(context.screen, exit)?,
            (None, Some(stop)) => show::stop(&mut context, &stop)?,
            (None, None) => {}
        }
        let notice = match context.debugger.is_optimised() {
            true => "These are the costs of the release build itself.",
            false => {
                "These are the costs of a debug build; profile one with `--profile release` for those that you ship."
            }
        };
        context.screen.line(paint(FAINT, notice))?;
        show::answer(context.screen, &report)?;
        Ok(stacks.into_iter().chain(page).collect::<Result<(), _>>()?)
    }
}
