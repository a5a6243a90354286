//! The lldb plugin as an editor meets it, through `lldb-dap`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use resid_test_support::{Fixture, Host, command, llvm_program, marked_line, tool_path};
use serde_json::{Value, json};

use crate::values::variables;

struct Adapter {
    process: Child,
    output: BufReader<ChildStdout>,
    sent: u64,
    unclaimed: Vec<Value>,
}

impl Adapter {
    fn start() -> Self {
        let mut adapter = command(llvm_program("lldb-dap"));
        adapter.env("RESID_WHY", tool_path("resid-why"));
        adapter.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = adapter.spawn().unwrap();
        Self {
            output: BufReader::new(process.stdout.take().unwrap()),
            process,
            sent: 0,
            unclaimed: Vec::new(),
        }
    }

    fn send(&mut self, command: &str, arguments: Value) {
        self.sent += 1;
        let request = json!({
            "seq": self.sent, "type": "request", "command": command, "arguments": arguments
        });
        let text = request.to_string();
        let input = self.process.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    /// The body of the first message that has this field.
    fn receive(&mut self, key: &str, value: Value) -> Value {
        loop {
            if let Some(found) = self.unclaimed.iter().position(|it| it[key] == value) {
                let message = self.unclaimed.remove(found);
                assert_ne!(message["success"], false, "{message}");
                return message["body"].clone();
            }
            let mut header = String::new();
            self.output.read_line(&mut header).unwrap();
            self.output.read_line(&mut header).unwrap();
            let (_, length) = header.split_once(':').expect("the adapter has ended");
            let mut text = vec![0; length.trim().parse().unwrap()];
            self.output.read_exact(&mut text).unwrap();
            self.unclaimed.push(serde_json::from_slice(&text).unwrap());
        }
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        self.receive("request_seq", self.sent.into())
    }

    fn children(&mut self, parent: &Value) -> Vec<Value> {
        let reference = json!({ "variablesReference": parent["variablesReference"] });
        let body = self.ask("variables", reference);
        body["variables"].as_array().unwrap().clone()
    }
}

fn as_text(variables: &[Value]) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |it: &Value| text(&it["name"]) + " = " + &text(&it["value"]) + "\n";
    variables.iter().map(line).collect()
}

#[test]
fn an_editor_gets_summaries_children_and_why_here() {
    let fixture = Fixture::named("dwarf/values");
    let build = fixture.build(&[]);
    let mut adapter = Adapter::start();
    adapter.ask("initialize", json!({ "adapterID": "lldb-dap" }));
    let commands = [
        "settings set symbols.enable-external-lookup false",
        &Host::Lldb.load_plugin(),
    ];
    let launch =
        json!({ "program": build.join("app"), "disableASLR": false, "initCommands": commands });
    adapter.send("launch", launch);
    adapter.receive("event", "initialized".into());
    let line = marked_line(&fixture.source(), "@end");
    let breakpoints =
        json!({ "source": { "path": fixture.path }, "breakpoints": [{ "line": line }] });
    adapter.ask("setBreakpoints", breakpoints);
    adapter.ask("configurationDone", json!({}));
    let thread = adapter.receive("event", "stopped".into())["threadId"].clone();
    let trace = adapter.ask("stackTrace", json!({ "threadId": thread }));
    let frame = &trace["stackFrames"][0]["id"];
    let scopes = adapter.ask("scopes", json!({ "frameId": frame }));

    let locals = adapter.children(&scopes["scopes"][0]);
    let own = build.debug(&[&fixture.break_at("@end"), "run", "info locals"]);
    assert_eq!(variables(&as_text(&locals)), variables(&own.success()));

    let local = |name: &str| locals.iter().find(|it| it["name"] == name).unwrap();
    let person = adapter.children(local("person"));
    let expected = "name = \"café 3\"\npath = [Pos { row: 1, col: 3 }]\nboss = None\n";
    assert_eq!(as_text(&person), expected);
    assert_eq!(
        as_text(&adapter.children(&person[1])),
        "[0] = Pos { row: 1, col: 3 }\n"
    );
    assert!(as_text(&adapter.children(local("stock"))).contains("[\"wax\"] = 5\n"));
    assert_eq!(as_text(&adapter.children(local("shift"))), "n = 3\n");
    assert_eq!(as_text(&adapter.children(local("known_some"))), "_0 = 9\n");

    let question = json!({ "expression": "`resid why-here", "context": "repl", "frameId": frame });
    let answer = adapter.ask("evaluate", question);
    assert!(
        answer["result"]
            .as_str()
            .unwrap()
            .contains("known_shift(39)"),
        "{answer}"
    );
    adapter.ask("disconnect", json!({ "terminateDebuggee": true }));
    adapter.process.wait().unwrap();
}
