//! `why-here`, `resid-why` and the graph file, on real builds.

mod build;
mod causes;
mod compatibility;
mod copies;
mod file;
mod fuzz;
mod here;
mod notes;
mod questions;
mod targets;
