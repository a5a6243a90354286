//! The standard library, and the sockets and terminals beneath it. Servers listen on the loopback
//! interface. What the modules compute is in `fixtures/builtins`.

mod patterns;
mod server;
mod service;
mod stepping;
mod terminal;

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use resid_test_support::{BUILDS, Fixture, Runs, Scratch, assert_holds};

const RELEASE: &[&str] = &["--profile", "release"];

/// A program that has said on which port it listens. Dropping it ends it.
struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        let mut output = BufReader::new(process.stdout.as_mut().unwrap());
        output.read_line(&mut line).unwrap();
        let port = line.trim().strip_prefix("listening on ").unwrap();
        Self {
            port: port.parse().unwrap(),
            process,
        }
    }

    fn url(&self, target: &str) -> String {
        format!("http://127.0.0.1:{}{target}", self.port)
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn curl(arguments: &[&str]) -> String {
    let mut curl = resid_test_support::command("curl");
    curl.args(["--silent", "--show-error", "--noproxy", "*"]);
    curl.args(arguments).run().success()
}

#[test]
fn programs_behave_alike_in_every_build_and_in_a_replay() {
    for fixture in Fixture::all("library") {
        for flags in BUILDS {
            fixture.assert_behaves(&fixture.build(flags));
        }
        let scratch = fixture.build(RELEASE);
        let mut app = scratch.app();
        app.env("RESID_RECORD", "run.rec");
        app.run_with_input(fixture.companion("in").as_bytes());
        let replay = scratch.shell("resid-debug --batch --replay run.rec -ex run");
        assert_holds(&replay.stdout, &[&fixture.companion("out"), "exited"]);
    }
}

#[test]
fn a_program_pays_only_for_what_it_calls() {
    let size = |source: &str| {
        let scratch = Scratch::built(source, &["--profile", "release", "--no-graph"]);
        scratch.join("app").metadata().unwrap().len()
    };
    let modules = resid_load::library::MODULES.iter();
    let imports = String::from_iter(modules.map(|it| format!("import {:?};\n", it.name)));
    let main = "Int main() { return rt 0; }";
    assert_eq!(size(&format!("{imports}{main}")), size(main));
}

#[test]
fn what_is_left_out_is_named() {
    let errors = |source: &str| Scratch::default().compile(source, &[]).failure(1);
    let left_out = errors("import \"tls.resid\";\nimport \"utf8.resid\";");
    assert_holds(
        &left_out,
        &[
            "`tls.resid` is not implemented",
            "cannot find the module `utf8.resid`",
        ],
    );
    let dated = errors("import \"clock.resid\"; Int main() { clock_today_utc(); return 0; }");
    assert_holds(&dated, &["does not cover the date modules"]);
}

#[test]
fn a_file_of_the_program_hides_a_module_but_not_from_the_library() {
    let scratch = Scratch::default();
    scratch.write("crypto.resid", "pub Int mine() { return 7; }");
    let source = r#"import "crypto.resid"; import "ed25519.resid";
        Int main() { return mine() + hex_encode([1]).len(); }"#;
    scratch.compile(source, &[]).success();
    assert_eq!(scratch.app().run().status, 9);
}
