//! The debugger's engine on real processes, through the facade that its front ends share.

mod aborts;
mod attach;
mod breakpoints;
mod cores;
mod damage;
mod expressions;
mod process;
mod session;
mod stack;
mod stepping;
mod values;
