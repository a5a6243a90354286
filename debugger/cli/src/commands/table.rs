//! Every command, in the order of `help`. Names and short forms are gdb's wherever it has them.

use resid_engine::Motion;

use super::Action::{Inspect, Move, Own, Say, Step};
use super::Repeat::{Onward, Same};
use super::Takes::{Expression, Location, Path};
use super::{Action, Command, Repeat, Takes};
use super::{
    backwards, breakpoints, data, follow, graph, help, listing, machine, motion, queries, settings,
    stack,
};
use crate::prompt::Prompt;

pub(super) struct Group {
    pub title: &'static str,
    pub commands: &'static [Command],
}

pub(super) static GROUPS: [Group; 10] = [
    Group::new("Running", &RUNNING),
    Group::new("Stepping", &STEPPING),
    Group::new("Going backwards", &BACKWARDS),
    Group::new("Questions about the run", &QUERIES),
    Group::new("Breakpoints", &BREAKPOINTS),
    Group::new("Frames and source", &FRAMES),
    Group::new("Values", &VALUES),
    Group::new("The graph", &GRAPH),
    Group::new("The machine", &MACHINE),
    Group::new("Settings and scripts", &SETTINGS),
];

static RUNNING: [Command; 9] = [
    command("run", "[ARGS] [< IN] [> OUT]", Own(Prompt::run))
        .says("start the program afresh, rebuilt if it has changed")
        .short(&["r"])
        .completes(Path),
    command("start", "[ARGS] [< IN] [> OUT]", Own(Prompt::start))
        .says("the same, but stop at the first statement")
        .completes(Path),
    command(
        "profile",
        "[--all] [--seconds N] [--html PAGE] [--folded PATH] [ARGS]",
        Own(Prompt::profile),
    )
    .says("run it, and rank expressions by time and by bytes copied")
    .completes(Path),
    command("attach", "PID", Own(Prompt::attach)).says("stop a running program and take it over"),
    command("detach", "", Own(Prompt::detach)).says("let the program run on by itself"),
    command("kill", "", Own(Prompt::kill))
        .says("end the program")
        .short(&["k"]),
    command("file", "TARGET", Own(Prompt::file))
        .says("open another binary or `.resid` file")
        .completes(Path),
    command("core", "FILE", Own(Prompt::core))
        .says("open a core file")
        .short(&["core-file"])
        .completes(Path),
    command("quit", "[STATUS]", Own(Prompt::quit))
        .says("leave; kills a launched program, frees an attached one")
        .short(&["q", "exit"]),
];

static STEPPING: [Command; 10] = [
    command("continue", "[N]", Move(motion::resume))
        .says("run on; with N, to this breakpoint's Nth next hit")
        .short(&["c"])
        .repeats(Same),
    command("next", "[N]", Step(Motion::Next))
        .says("go to the next line, over calls")
        .short(&["n"])
        .repeats(Same),
    command("step", "[N]", Step(Motion::Step))
        .says("go to the next line, into calls, folded ones too")
        .short(&["s"])
        .repeats(Same),
    command("finish", "", Move(motion::finish))
        .says("run until this frame returns, and show its result")
        .short(&["fin"])
        .repeats(Same),
    command("until", "[LOCATION]", Move(motion::until))
        .says("run to a later line, or to a location, in this frame")
        .short(&["u"])
        .completes(Location)
        .repeats(Same),
    command("advance", "LOCATION", Move(motion::advance))
        .says("run to a location, or until this frame returns")
        .completes(Location),
    command("debug", "[EXPR]", Move(motion::debug))
        .says("step into an expression and come back here; alone, come back now")
        .completes(Expression),
    command("step-node", "[N]", Step(Motion::StepNode))
        .says("go to the next expression")
        .short(&["sn"])
        .repeats(Same),
    command("stepi", "[N]", Step(Motion::StepInstruction))
        .says("run one instruction")
        .short(&["si"])
        .repeats(Same),
    command("nexti", "[N]", Step(Motion::NextInstruction))
        .says("run one instruction, over calls")
        .short(&["ni"])
        .repeats(Same),
];

static BACKWARDS: [Command; 10] = [
    command("reverse-continue", "[N]", Step(Motion::ReverseContinue))
        .says("go back to the last breakpoint hit, or the Nth last")
        .short(&["rc"])
        .repeats(Same),
    command("reverse-next", "[N]", Step(Motion::ReverseNext))
        .says("go back a line, over calls")
        .short(&["rn"])
        .repeats(Same),
    command("reverse-step", "[N]", Step(Motion::ReverseStep))
        .says("go back a line, into calls")
        .short(&["rs"])
        .repeats(Same),
    command("reverse-finish", "", Move(backwards::finish))
        .says("go back to the call of this frame")
        .short(&["rf"])
        .repeats(Same),
    command("origin", "[--all] [EXPR]", Move(follow::origin))
        .says("go back a hop towards where a value was made, or list all hops")
        .completes(Expression)
        .repeats(Onward),
    command("history", "[N] [EXPR, ...]", Inspect(follow::history))
        .says("list this loop's last rounds, with their arguments or these values")
        .completes(Expression),
    command("info history", "", Inspect(backwards::status))
        .says("show how much memory history takes"),
    command(
        "set history-limit",
        "SIZE|off",
        Inspect(backwards::set_limit),
    )
    .says("bound that memory, as in `256M` or `2G`"),
    command(
        "record",
        "[full|stop|save PATH]",
        Inspect(backwards::record),
    )
    .says("turn recording on or off, or save this run for `--replay`")
    .completes(Path),
    command("replay", "", Own(Prompt::replay))
        .says("let an attached process go, and replay what it has recorded"),
];

static QUERIES: [Command; 5] = [
    command("calls", "FUNCTION [if EXPR]", Inspect(queries::calls))
        .says("list its calls in the whole run; EXPR may use `result`")
        .spans_run()
        .completes(Location),
    command(
        "hits",
        "LOCATION [if EXPR] [print EXPR, ...]",
        Inspect(queries::hits),
    )
    .says("list the arrivals there")
    .spans_run()
    .completes(Location),
    command("printed", "TEXT", Inspect(queries::printed))
        .says("list the statements whose output holds TEXT")
        .spans_run(),
    command("goto", "N|start|end|NAME", Move(queries::go_to))
        .says("go to a row of the last list, or to a moment")
        .spans_run(),
    command("bookmark", "[NAME]", Inspect(queries::bookmark))
        .says("name this moment, or list the names"),
];

static BREAKPOINTS: [Command; 12] = [
    command("break", "[LOCATION] [if EXPR]", Inspect(breakpoints::set))
        .says("set a breakpoint, by default on this line")
        .alters()
        .short(&["b", "br"])
        .completes(Location),
    command(
        "tbreak",
        "[LOCATION] [if EXPR]",
        Inspect(breakpoints::set_temporary),
    )
    .says("set a breakpoint that stops only once")
    .alters()
    .short(&["tb"])
    .completes(Location),
    command(
        "logpoint",
        "LOCATION TEXT",
        Inspect(breakpoints::set_logpoint),
    )
    .says("print TEXT there, with each {EXPR} filled in, and go on")
    .completes(Location),
    command("condition", "N [EXPR]", Inspect(breakpoints::condition))
        .says("give a breakpoint a condition, or remove it")
        .completes(Expression),
    command("ignore", "N COUNT", Inspect(breakpoints::ignore))
        .says("let a breakpoint's next COUNT hits pass"),
    command("commands", "[N...]", Own(Prompt::begin_commands))
        .says("give a breakpoint the commands that follow, up to `end`"),
    command("delete", "[N...]", Inspect(breakpoints::delete))
        .says("delete breakpoints, such as `1 3-5`, or all")
        .alters()
        .short(&["d"]),
    command("clear", "[LOCATION]", Inspect(breakpoints::clear))
        .says("delete the breakpoints at a location")
        .alters()
        .completes(Location),
    command("disable", "[N...]", Inspect(breakpoints::disable))
        .says("put breakpoints out of force")
        .alters()
        .short(&["dis", "disa"]),
    command("enable", "[N...]", Inspect(breakpoints::enable))
        .says("put them back in force")
        .alters()
        .short(&["en"]),
    command("info breakpoints", "", Inspect(breakpoints::list))
        .says("list them, with their conditions and hits")
        .short(&["b"]),
    command("watch", "EXPR [if EXPR]", Inspect(follow::watch))
        .says("stop in the round of this loop in which a value changes")
        .completes(Expression),
];

static FRAMES: [Command; 9] = [
    command("backtrace", "[full] [N|-N]", Inspect(stack::backtrace))
        .says("list the frames: the innermost N, or the outermost")
        .short(&["bt", "where"]),
    command("info stack", "[full] [N|-N]", Inspect(stack::backtrace))
        .says("the same")
        .short(&["s"]),
    command("frame", "[N]", Inspect(stack::frame))
        .says("select a frame, or show the selected one")
        .short(&["f"]),
    command("up", "[N]", Inspect(stack::up))
        .says("select the caller")
        .repeats(Same),
    command("down", "[N]", Inspect(stack::down))
        .says("select the callee")
        .repeats(Same),
    command("info frame", "", Inspect(stack::describe))
        .says("show this frame's node and pc")
        .short(&["f"]),
    command("list", "[LOCATION[,LINE]|-]", Inspect(listing::list))
        .says("show source and its folded values; again for more")
        .short(&["l"])
        .completes(Location)
        .repeats(Onward),
    command("info sources", "", Inspect(listing::sources)).says("list the program's files"),
    command("info functions", "[TEXT]", Inspect(listing::functions))
        .says("list its functions, or those with TEXT in their name"),
];

static VALUES: [Command; 7] = [
    command("print", "[/FORMAT] EXPR", Inspect(data::print))
        .says("evaluate; /x, /o and /t set the base, and /a shows all")
        .short(&["p", "call"])
        .completes(Expression),
    command("ptype", "EXPR|TYPE", Inspect(data::type_of))
        .says("show a type and its definition")
        .short(&["whatis"])
        .completes(Expression),
    command("info locals", "", Inspect(data::locals))
        .says("show this frame's bindings, folded ones too"),
    command("info args", "", Inspect(data::arguments)).says("show this frame's arguments"),
    command("display", "[/FORMAT] [EXPR]", Inspect(data::display))
        .says("print an expression at every stop where it has a value")
        .completes(Expression),
    command("undisplay", "[N...]", Inspect(data::undisplay))
        .says("remove displays, or all")
        .alters(),
    command("info display", "", Inspect(data::list_displays)).says("list the displays"),
];

static GRAPH: [Command; 10] = [
    command("why-here", "[--all]", Inspect(graph::why_here))
        .says("list the folded values and inputs that this stop relies on")
        .short(&["wh"]),
    command("why", "NAME", Inspect(graph::why))
        .says("show how a value was folded, or why it had to wait")
        .completes(Expression),
    command("node", "[ID]", Inspect(graph::node)).says("show a node, and what it derives from"),
    command("kids", "[ID]", Inspect(graph::kids)).says("list a node's operands"),
    command("at", "[FILE:LINE[:COLUMN]]", Inspect(graph::at))
        .says("show the nodes that start there")
        .completes(Location),
    command("sym", "NAME", Inspect(graph::sym))
        .says("show each declaration of a name, and its uses")
        .completes(Expression),
    command("lowered", "[FUNCTION]", Inspect(graph::lowered))
        .says("list the code ranges of nodes")
        .completes(Location),
    command("pc", "[ADDRESS]", Inspect(graph::pc)).says("show the node whose code is there"),
    command("info", "", Inspect(graph::summary))
        .says("sum up the binary and its graph")
        .short(&["i"]),
    command("check", "", Inspect(graph::check)).says("check that each line-table row has a node"),
];

static MACHINE: [Command; 3] = [
    command(
        "disassemble",
        "[FUNCTION|ADDRESS]",
        Inspect(machine::disassemble),
    )
    .says("show instructions under the nodes that they compute")
    .short(&["disas"])
    .completes(Location),
    command("x", "[/FORMAT] [ADDRESS]", Inspect(machine::examine))
        .says("show memory, as in `x/4xg $sp` or `x/3i $pc`")
        .completes(Expression)
        .repeats(Onward),
    command("info registers", "[NAME...]", Inspect(machine::registers))
        .says("show registers")
        .short(&["r"]),
];

static SETTINGS: [Command; 12] = [
    command("set", "", Say(settings::list)).says("list the settings"),
    command(
        "set args",
        "[ARGS] [< IN] [> OUT]",
        Own(Prompt::set_arguments),
    )
    .says("choose what a plain `run` passes")
    .completes(Path),
    command(
        "set environment",
        "NAME[=VALUE]",
        Own(Prompt::set_environment),
    )
    .says("set a variable for the program, or remove it"),
    command("set cwd", "FOLDER", Own(Prompt::set_directory))
        .says("choose where the program starts")
        .completes(Path),
    command(
        "set step-into-library",
        "CHOICE",
        Inspect(settings::step_into_library),
    )
    .says("`on`, or `off`: whether steps stop in the standard library"),
    command(
        "set stop-on-abort",
        "CHOICE",
        Inspect(settings::stop_on_abort),
    )
    .says("`uncaught`, `none`, or `all`: also inside `spawn`"),
    command("set variable", "NAME = EXPR", Say(settings::variable))
        .says("refused, as nothing is ever assigned"),
    command("set pagination", "VALUE", Say(settings::ignored))
        .says("ignored, for gdb's scripts")
        .short(&[
            "breakpoint",
            "confirm",
            "height",
            "print",
            "verbose",
            "width",
        ]),
    command("show", "[SETTING]", Own(Prompt::show_settings))
        .says("show the settings' values, or one"),
    command("source", "FILE", Own(Prompt::source))
        .says("run a file of commands, up to the first error")
        .completes(Path),
    command("echo", "[TEXT]", Say(help::echo)).says("print a line"),
    command("help", "[COMMAND]", Say(help::help))
        .says("list the commands, or show one")
        .short(&["h"])
        .completes(Takes::Command),
];

impl Group {
    const fn new(title: &'static str, commands: &'static [Command]) -> Self {
        Self { title, commands }
    }
}

const fn command(name: &'static str, pattern: &'static str, action: Action) -> Command {
    Command {
        name,
        pattern,
        action,
        summary: "",
        aliases: &[],
        takes: Takes::Other,
        repeat: Repeat::Never,
        alters: false,
        spans_run: false,
    }
}

impl Command {
    const fn says(mut self, summary: &'static str) -> Self {
        self.summary = summary;
        self
    }

    const fn short(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    const fn completes(mut self, takes: Takes) -> Self {
        self.takes = takes;
        self
    }

    const fn alters(mut self) -> Self {
        self.alters = true;
        self
    }

    const fn spans_run(mut self) -> Self {
        self.spans_run = true;
        self
    }

    const fn repeats(mut self, repeat: Repeat) -> Self {
        self.repeat = repeat;
        self
    }
}
