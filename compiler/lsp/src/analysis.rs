//! Runs the compiler's front for the programs that some files belong to.
//!
//! Invariant: it is granted nothing, and its evaluation is bounded whatever the program asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use resid_check::vocabulary::Namespace;
use resid_explain::editor::{Remark, remarks};
use resid_graph::{Diagnostic, Entry, FileId, Graph, NodeId, Source};
use resid_load::{Error, Project, Sources, load, real_path};
use resid_reduce::{Aids, DEFAULT_FUEL, Supervisor};

/// How far an analysis goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Checked,
    Reduced,
}

/// One main file with all that it imports.
pub(crate) struct Program {
    project: Project,
    pub graph: Graph,
    /// By `FileId`, as `uris::path_of` gives them.
    pub paths: Vec<PathBuf>,
    pub namespace: Namespace,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether all of it was found and parsed.
    pub is_whole: bool,
    pub remarks: Vec<Remark>,
    /// The calls that took too long.
    pub cut_short: Vec<NodeId>,
    /// How long it took to make.
    duration: Duration,
}

/// A fault that has no place in a graph, with the file and the line, from 1, that it concerns.
pub(crate) struct Trouble {
    pub path: PathBuf,
    pub line: u32,
    pub message: String,
}

#[derive(Default)]
pub(crate) struct Analysis {
    pub programs: Vec<Arc<Program>>,
    pub troubles: Vec<Trouble>,
}

/// Whether the analysis is no longer wanted.
pub(crate) type Cancellation<'a> = &'a (dyn Fn() -> bool + Sync);

pub(crate) struct Analyser<'a> {
    pub sources: &'a Sources,
    pub depth: Depth,
    /// Programs of the same depth, which are kept if none of their files has changed.
    pub earlier: &'a [Arc<Program>],
    pub is_cancelled: Cancellation<'a>,
}

impl Analyser<'_> {
    /// A file belongs to its package's program if that imports it, or to another file's, or else to its own.
    pub fn analyse(&self, files: &[PathBuf]) -> Analysis {
        let mut analysis = Analysis::default();
        for file in files.iter().filter(|file| file.is_absolute()) {
            if analysis.find(file).is_some() || (self.is_cancelled)() {
                continue;
            }
            let project = Project::find(file).unwrap_or_else(|error| {
                analysis.add_trouble(file, error);
                Project::alone(file)
            });
            let root = project.package.as_ref().map(|it| real_path(&it.root));
            for main in root.iter().filter(|root| root.is_file()).chain([file]) {
                if analysis.find(main).is_none() {
                    match self.program(project.with_main(main)) {
                        Ok(program) => analysis.add(program),
                        Err(error) => analysis.add_trouble(file, error),
                    }
                }
            }
        }
        analysis
    }

    fn program(&self, project: Project) -> Result<Arc<Program>, Error> {
        let is_same = |it: &&Arc<Program>| it.project == project && it.is_current(self.sources);
        if let Some(earlier) = self.earlier.iter().find(is_same) {
            return Ok(earlier.clone());
        }
        let started = Instant::now();
        let mut loaded = load(&project, self.sources)?;
        let entry = if loaded.has_main() {
            Entry::Main
        } else {
            Entry::AllTests
        };
        let is_whole = loaded.errors.is_empty();
        resid_check::check_loaded(&mut loaded.graph, &loaded.units, entry, &mut loaded.errors);
        let path = |source: &Source| match source.is_library() {
            true => PathBuf::from(&source.path),
            false => real_path(source.path.as_ref()),
        };
        let mut program = Program {
            project,
            paths: loaded.graph.sources().iter().map(path).collect(),
            namespace: Namespace::of(&mut loaded.graph),
            graph: loaded.graph,
            diagnostics: loaded.errors,
            is_whole,
            remarks: Vec::new(),
            cut_short: Vec::new(),
            duration: Duration::ZERO,
        };
        if self.depth == Depth::Reduced && !(self.is_cancelled)() {
            self.reduce(&mut program);
        }
        program.duration = started.elapsed();
        Ok(Arc::new(program))
    }

    fn reduce(&self, program: &mut Program) {
        let asked = program
            .project
            .budget
            .map_or(DEFAULT_FUEL, |it| it.0.unwrap_or(u64::MAX));
        let options = resid_reduce::Options {
            fuel: Some(asked.min(DEFAULT_FUEL)),
            ..Default::default()
        };
        let aids = Aids {
            supervisor: Some(self),
            inputs_behind: Some(resid_explain::inputs_behind),
            debug_command: None,
        };
        let graph = &mut program.graph;
        let mut outcome = resid_reduce::preview(graph, &options, aids);
        if asked > DEFAULT_FUEL {
            // A build has more steps, and may find the values that these miss.
            outcome.errors.retain(|error| error.code != "E0901");
        }
        if graph.program.residual.is_some() && !(self.is_cancelled)() {
            resid_lower::find_shared_updates(graph);
        }
        program.remarks = remarks(graph, &outcome.cut_short);
        program.cut_short = outcome.cut_short;
        program
            .diagnostics
            .extend(outcome.errors.into_iter().chain(outcome.warnings));
    }
}

impl Supervisor for Analyser<'_> {
    fn attend(&self, _: &Graph, _: NodeId, _: NodeId, _: u64) -> bool {
        (self.is_cancelled)()
    }

    fn rest(&self) {}
}

impl Analysis {
    /// The program that has a file.
    pub fn find(&self, path: &Path) -> Option<(&Arc<Program>, FileId)> {
        self.programs
            .iter()
            .find_map(|program| Some((program, program.file_at(path)?)))
    }

    /// How long it would take again, if no program could be kept.
    pub fn duration(&self) -> Duration {
        self.programs.iter().map(|it| it.duration).sum()
    }

    pub fn has_errors(&self) -> bool {
        !self.troubles.is_empty() || self.programs.iter().any(|it| !it.diagnostics.is_empty())
    }

    /// A program that the new one imports is of no more use.
    fn add(&mut self, program: Arc<Program>) {
        self.programs
            .retain(|earlier| program.file_at(&earlier.paths[0]).is_none());
        self.programs.push(program);
    }

    /// A fault of a manifest also shows in the file that needs it, as the manifest may not be open.
    fn add_trouble(&mut self, file: &Path, error: Error) {
        let mut add = |path, line, message| {
            self.troubles.push(Trouble {
                path,
                line,
                message,
            })
        };
        add(file.to_owned(), 1, error.to_string());
        if let Error::Package {
            path,
            line,
            problem,
            help,
        } = error
        {
            add(real_path(&path), line, format!("{problem}\nhelp: {help}"));
        }
    }
}

impl Program {
    pub fn file_at(&self, path: &Path) -> Option<FileId> {
        self.paths.iter().position(|it| it == path).map(FileId::new)
    }

    /// An import that failed may have been mended by a new file.
    fn is_current(&self, sources: &Sources) -> bool {
        let is_unchanged = |(source, path): (&Source, &PathBuf)| {
            source.is_library()
                || sources
                    .read(path)
                    .is_ok_and(|text| Source::new("", &text).hash == source.hash)
        };
        self.is_whole
            && self
                .graph
                .sources()
                .iter()
                .zip(&self.paths)
                .all(is_unchanged)
    }
}
