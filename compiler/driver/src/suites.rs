//! Which programs hold the tests of a target: one for a file, and one for each test file of a package.

use std::path::Path;

use resid_graph::Entry;
use resid_load::{Package, Project, Sources, runnable, test_files};

use crate::error::Error;
use crate::pipeline::{Build, Executable};
use crate::report::Report;

/// The tests of one file. A test file without test blocks is one test: its `main`.
pub(crate) struct Suite {
    pub build: Build,
    is_among_others: bool,
}

impl Suite {
    pub fn name(&self) -> String {
        let stem = self.build.project.main.file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }

    /// Its file, if a report has to tell it from others.
    pub fn shown_file(&self) -> Option<&Path> {
        self.is_among_others.then_some(&self.build.project.main)
    }
}

pub(crate) struct Suites {
    /// That of the file or the package.
    pub name: String,
    pub all: Vec<Suite>,
}

impl Suites {
    /// The suites of the target, each to be built like `build`.
    pub fn of(target: &Path, build: Build) -> Result<Self, Error> {
        let Some(package) = package_at(target, &build.project) else {
            let suite = Suite {
                build,
                is_among_others: false,
            };
            return Ok(Self {
                name: suite.name(),
                all: vec![suite],
            });
        };
        let files = test_files(package)?;
        if files.is_empty() {
            return Err(Error::NoTests(format!("the package `{}`", package.name)));
        }
        let suites = files.into_iter().map(|(path, titles)| Suite {
            build: Build {
                project: build.project.with_main(&path),
                entry: match titles.is_empty() {
                    true => Entry::Main,
                    false => Entry::AllTests,
                },
                ..build.clone()
            },
            is_among_others: true,
        });
        Ok(Self {
            name: package.name.clone(),
            all: suites.collect(),
        })
    }

    /// Those that compile, with their programs; there is at least one. The errors of the others are reported.
    pub fn build(
        &self,
        with_graph: bool,
        report: &Report,
    ) -> Result<Vec<(&Suite, Executable)>, Error> {
        let mut built = Vec::new();
        for suite in &self.all {
            let mut program =
                match report.with_progress(|| suite.build.executable(with_graph, report)) {
                    Err(Error::Rejected) => continue,
                    program => program?,
                };
            if suite.build.entry == Entry::Main {
                program.entries = vec![suite.name()];
            }
            built.push((suite, program));
        }
        match built.is_empty() {
            true => Err(Error::Rejected),
            false => Ok(built),
        }
    }
}

/// The program of a target that has this entry. For a package's test, that is the first file with it;
/// for a module without `main`, it is the module's package.
pub(crate) fn project_with(target: &Path, entry: &Entry) -> Result<Project, Error> {
    let project = Project::find(target)?;
    if *entry == Entry::Main {
        return Ok(runnable(project, &Sources::default()));
    }
    let (Some(package), Entry::Test(title)) = (package_at(target, &project), entry) else {
        return Ok(project);
    };
    let mut files = test_files(package)?.into_iter();
    match files.find(|(_, titles)| titles.contains(title)) {
        Some((path, _)) => Ok(project.with_main(&path)),
        None => Err(Error::NoSuchTest {
            target: format!("the package `{}`", package.name),
            title: title.clone(),
        }),
    }
}

/// The package, if the target is the whole of it.
fn package_at<'a>(target: &Path, project: &'a Project) -> Option<&'a Package> {
    project.package.as_ref().filter(|_| target.is_dir())
}
