//! The Debug Adapter Protocol over the Resid debugger's engine.
