//! Compiles this crate again, as the two objects that programs link.
//!
//! They need settings that the enclosing build does not have (no unwinding, link-time optimisation,
//! dependencies without `std`), so a second Cargo builds them in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Set for the inner build, whose own run of this script has nothing to do.
const INNER: &str = "RESID_RUNTIME_INNER_BUILD";

const SETTINGS: &[&str] = &[
    "profile.program.inherits='release'",
    "profile.program.opt-level=3",
    "profile.program.lto='fat'",
    "profile.program.codegen-units=1",
    "profile.program.panic='abort'",
    "profile.program.debug=false",
    "profile.program.package.regex-automata.opt-level='s'",
    "profile.program.package.regex-syntax.opt-level='z'",
    "resolver.feature-unification='selected'",
];

const FLAGS: &[&str] = &[
    // Backtraces must cross the runtime, to the Resid code that called it.
    "-Cforce-frame-pointers=yes",
    "-Cforce-unwind-tables=yes",
    // Its vector code would need procedural macros, and their crates compiled a second time.
    "--cfg=curve25519_dalek_backend=\"serial\"",
];

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(resid_program, resid_extended)");
    if env::var_os(INNER).is_some() {
        println!("cargo::rerun-if-changed=build.rs");
        return Ok(());
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=Cargo.toml");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for (name, flags) in [
        ("core.o", &[][..]),
        ("extended.o", &["--cfg=resid_extended"]),
    ] {
        if cfg!(clippy) {
            fs::write(folder.join(name), [])?;
        } else {
            build(&folder, name, flags)?;
        }
    }
    Ok(())
}

fn build(folder: &Path, name: &str, flags: &[&str]) -> io::Result<()> {
    let object = folder.join(name);
    run(
        Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"))
            .args([
                "rustc",
                "--lib",
                "--crate-type=staticlib",
                "--profile=program",
                "--target-dir",
            ])
            .arg(folder.join("target"))
            .args(SETTINGS.iter().flat_map(|setting| ["--config", setting]))
            .args(["--", "--cfg=resid_program"])
            .args(flags)
            .arg(format!("--emit=obj={}", object.display()))
            .env(INNER, "1")
            .env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"))
            .env("CARGO_BUILD_BUILD_DIR", folder.join("target"))
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CARGO_BUILD_TARGET")
            .env_remove("RUSTC_WORKSPACE_WRAPPER"),
    )?;
    // The precompiled `core` brings its own DWARF, which would slow every link.
    run(Command::new("objcopy").arg("--strip-debug").arg(object))
}

fn run(command: &mut Command) -> io::Result<()> {
    let program = command.get_program().display().to_string();
    let cannot_start = |error| io::Error::other(format!("cannot run {program}: {error}"));
    let output = command.output().map_err(cannot_start)?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| io::Error::other(format!("{program} failed")))
}
