//! Headless Chromium, driven over its DevTools pipe with real clicks, keys and history.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use resid_test_support::{Scratch, command};
use serde_json::{Value, json};

pub struct Browser {
    chromium: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    sent: u64,
    loads: u64,
    _profile: Scratch,
}

impl Browser {
    pub fn start() -> Self {
        let profile = Scratch::default();
        let mut chromium = command("sh");
        // It reads commands from descriptor 3, and answers on 4.
        chromium.args([
            "-c",
            r#"exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1"#,
            "sh",
        ]);
        chromium.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--disable-ipc-flooding-protection",
            "--window-size=1400,900",
        ]);
        // Chromium's sandbox refuses to run as root.
        chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}", profile.path().display()));
        let chromium = chromium.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut chromium = chromium.spawn().unwrap();
        let mut browser = Self {
            replies: BufReader::new(chromium.stdout.take().unwrap()),
            chromium,
            session: Value::Null,
            sent: 0,
            loads: 0,
            _profile: profile,
        };
        let tab = browser.send("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = browser.send("Target.attachToTarget", tab)["sessionId"].take();
        browser.send("Page.enable", json!({}));
        browser.send("Runtime.enable", json!({}));
        browser.send(
            "Emulation.setFocusEmulationEnabled",
            json!({ "enabled": true }),
        );
        let user = include_str!("user.js").replace("export ", "");
        browser.send(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": user }),
        );
        browser
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let mut message = json!({ "id": self.sent, "method": method, "params": params });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        let commands = self.chromium.stdin.as_mut().unwrap();
        commands
            .write_all(format!("{message}\0").as_bytes())
            .unwrap();
        loop {
            let mut reply = self.receive();
            if reply["id"] == self.sent {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }

    /// Any error in the page's script fails the test.
    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
        let event = &message["params"]["name"];
        self.loads += u64::from(message["method"] == "Runtime.bindingCalled" && event == "loaded");
        message
    }

    fn load(&mut self, method: &str, params: Value) -> Value {
        self.send("Runtime.addBinding", json!({ "name": "loaded" }));
        let before = self.loads;
        self.send(method, params);
        while self.loads == before {
            self.receive();
        }
        self.seen()
    }

    /// Each action gives what `seen` in `user.js` does, once the page has answered.
    pub fn open(&mut self, page: &Path) -> Value {
        let url = format!("file://{}", page.display());
        self.load("Page.navigate", json!({ "url": url }))
    }

    pub fn reload(&mut self) -> Value {
        self.load("Page.reload", json!({}))
    }

    /// The value of an expression, which may use what `user.js` defines.
    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.send("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    pub fn seen(&mut self) -> Value {
        self.evaluate("seen()")
    }

    /// Clicks the element that an expression gives.
    #[track_caller]
    pub fn click(&mut self, element: &str) -> Value {
        let point = self.evaluate(&format!("pointIn({element})"));
        for kind in ["mousePressed", "mouseReleased"] {
            let (x, y) = (&point[0], &point[1]);
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.send("Input.dispatchMouseEvent", event);
        }
        self.seen()
    }

    pub fn press(&mut self, key: &str) -> Value {
        let mut event = json!({ "type": "keyDown", "key": key });
        if key == "Enter" {
            (event["text"], event["windowsVirtualKeyCode"]) = ("\r".into(), 13.into());
        }
        self.send("Input.dispatchKeyEvent", event);
        self.seen()
    }

    pub fn search(&mut self, text: &str) -> Value {
        self.press("/");
        self.send("Input.insertText", json!({ "text": text }));
        self.press("Enter")
    }

    /// Goes so many entries back or forward.
    pub fn travel(&mut self, entries: i32) -> Value {
        self.evaluate(&format!("travel({entries})"))
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes.
    fn drop(&mut self) {
        drop(self.chromium.stdin.take());
        _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        _ = self.chromium.wait();
    }
}
