//! The reducer, seen as a user sees it: through builds, their messages and `resid-graph --json`.

mod budgets;
mod providers;
mod reduced;
mod rules;
mod specialize;
