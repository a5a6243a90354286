//! An editor's side of the protocol, for the real `residc lsp`.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use resid_test_support::{Scratch, tool_path};
use serde_json::{Value, json};

const DEADLINE: Duration = Duration::from_secs(120);
/// Stands for the cursor in a piece of a document's text.
const CURSOR: char = '‸';

pub struct Editor {
    pub scratch: Scratch,
    pub server: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    texts: HashMap<String, String>,
    /// What was last published for each address.
    published: HashMap<String, Vec<Value>>,
    count: i32,
}

impl Editor {
    /// An editor on a folder with these files, of which the first is open.
    pub fn on(files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::default();
        for (name, text) in files {
            scratch.write(name, text);
        }
        let mut server = Command::new(tool_path("residc"));
        server
            .arg("lsp")
            .env("XDG_CACHE_HOME", scratch.join(".cache"));
        let mut server = server
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(message);
            }
        });
        let mut editor = Self {
            input: server.stdin.take().unwrap(),
            scratch,
            server,
            messages,
            texts: HashMap::new(),
            published: HashMap::new(),
            count: 0,
        };
        editor.ask(
            "initialize",
            json!({ "capabilities": {}, "rootUri": editor.uri("") }),
        );
        editor.tell("initialized", json!({}));
        editor.open(files[0].0);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.scratch.join(name);
        format!("file://{}", path.display())
            .replace(' ', "%20")
            .replace('é', "%C3%A9")
    }

    pub fn name_of(&self, uri: &Value) -> String {
        let name = uri.as_str().unwrap().strip_prefix(&self.uri("")).unwrap();
        name.replace("%20", " ").replace("%C3%A9", "é")
    }

    pub fn text(&self, name: &str) -> String {
        let on_disk = || std::fs::read_to_string(self.scratch.join(name)).unwrap();
        self.texts.get(name).cloned().unwrap_or_else(on_disk)
    }

    pub fn open(&mut self, name: &str) {
        let text = self.text(name);
        let document =
            json!({ "uri": self.uri(name), "languageId": "resid", "version": 0, "text": text });
        self.texts.insert(name.to_owned(), text);
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the first `old` in an open document, as an edit of just that range.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range =
            json!({ "start": position(&text, start), "end": position(&text, start + old.len()) });
        self.edit(name, &range, new);
    }

    fn edit(&mut self, name: &str, range: &Value, new: &str) {
        let mut text = self.text(name);
        text.replace_range(bytes(&text, range), new);
        if self
            .texts
            .get_mut(name)
            .map(|kept| kept.clone_from(&text))
            .is_none()
        {
            self.scratch.write(name, text);
            return self.tell("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
        }
        self.count += 1;
        let document = json!({ "uri": self.uri(name), "version": self.count });
        let change = json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": new }] });
        self.tell("textDocument/didChange", change);
    }

    pub fn apply(&mut self, workspace_edit: &Value) {
        for (uri, edits) in workspace_edit["changes"].as_object().unwrap() {
            let name = self.name_of(&json!(uri));
            for edit in edits.as_array().unwrap().iter().rev() {
                self.edit(&name, &edit["range"], edit["newText"].as_str().unwrap());
            }
        }
    }

    pub fn tell(&mut self, method: &str, parameters: Value) {
        let message = Message::from(Notification::new(method.to_owned(), parameters));
        message.write(&mut self.input).unwrap();
    }

    pub fn try_ask(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        let request = Message::from(Request::new(
            self.count.into(),
            method.to_owned(),
            parameters,
        ));
        request.write(&mut self.input).unwrap();
        loop {
            match self.messages.recv_timeout(DEADLINE).unwrap() {
                Message::Response(response) => {
                    return response.response_result.inspect(assert_no_null_inside);
                }
                Message::Notification(Notification { params, .. }) => {
                    let diagnostics = params["diagnostics"].as_array().unwrap().clone();
                    self.published
                        .insert(params["uri"].as_str().unwrap().to_owned(), diagnostics);
                }
                Message::Request(_) => {}
            }
        }
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.try_ask(method, parameters).unwrap()
    }

    /// The parameters of a request about the whole of a document.
    pub fn whole(&self, name: &str) -> Value {
        let range = json!({ "start": position("", 0), "end": { "line": 999_999, "character": 0 } });
        let options = json!({ "tabSize": 2, "insertSpaces": false });
        json!({ "textDocument": { "uri": self.uri(name) }, "range": range, "options": options, "context": { "diagnostics": [] } })
    }

    /// The same about the cursor in a piece of its text.
    #[track_caller]
    pub fn at(&self, name: &str, piece: &str) -> Value {
        let text = self.text(name);
        let offset = text.find(&piece.replace(CURSOR, "")).unwrap() + piece.find(CURSOR).unwrap();
        self.at_byte(name, offset)
    }

    pub fn at_byte(&self, name: &str, offset: usize) -> Value {
        let (document, position) = (
            json!({ "uri": self.uri(name) }),
            position(&self.text(name), offset),
        );
        json!({ "textDocument": document, "position": position })
    }

    /// Waits until the latest edit has been reduced, and gives the hints of that file.
    pub fn settle(&mut self, name: &str) -> Value {
        self.ask("textDocument/inlayHint", self.whole(name))
    }

    /// Each as `SEVERITY CODE «blamed text» first line`.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        self.settle(name);
        let text = self.text(name);
        let line = |it: &Value| {
            let message = it["message"].as_str().unwrap().lines().next().unwrap();
            let blamed = &text[bytes(&text, &it["range"])];
            format!(
                "{} {} «{blamed}» {message}",
                it["severity"],
                it["code"].as_str().unwrap_or("-")
            )
        };
        self.published
            .get(&self.uri(name))
            .into_iter()
            .flatten()
            .map(line)
            .collect()
    }

    /// A location as `FILE: its line`, with the range between `«` and `»`.
    pub fn shown(&self, location: &Value) -> String {
        let name = self.name_of(&location["uri"]);
        let mut text = self.text(&name);
        let range = bytes(&text, &location["range"]);
        text.insert(range.end, '»');
        text.insert(range.start, '«');
        format!(
            "{name}: {}",
            text.lines().find(|line| line.contains('«')).unwrap().trim()
        )
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// What is optional must be left out: VS Code rejects a whole answer for one `null`.
fn assert_no_null_inside(value: &Value) {
    let members = value.as_object().into_iter().flat_map(|it| it.values());
    for part in members.chain(value.as_array().into_iter().flatten()) {
        assert!(!part.is_null(), "{value}");
        assert_no_null_inside(part);
    }
}

fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

pub fn offset(text: &str, position: &Value) -> usize {
    let count = |key: &str| position[key].as_u64().unwrap() as usize;
    let start: usize = text
        .split_inclusive('\n')
        .take(count("line"))
        .map(str::len)
        .sum();
    let units = Vec::from_iter(text[start..].encode_utf16().take(count("character")));
    start + String::from_utf16(&units).unwrap().len()
}

pub fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}
