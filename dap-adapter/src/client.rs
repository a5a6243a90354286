//! The one writer of messages to the client, shared with the threads that forward program output.
//!
//! Invariant: messages are numbered from 1 in the order in which they are written.

use std::sync::{Arc, Mutex, PoisonError};

use dap::events::{Event, OutputEventBody};
use dap::reverse_requests::ReverseCommand;
use dap::types::OutputEventCategory;
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Result;
use crate::framing;

/// Standard output, with the number of messages written to it.
#[derive(Clone, Default)]
pub struct Client(Arc<Mutex<i64>>);

impl Client {
    /// Answers a request. A body of `null` is left out.
    pub fn respond(&self, request_seq: i64, command: &str, outcome: Result<Value>) {
        let mut response = match outcome {
            Ok(body) => json!({ "success": true, "body": body }),
            Err(failure) => json!({ "success": false, "message": failure.to_string(), "body": {} }),
        };
        response["request_seq"] = request_seq.into();
        response["command"] = command.into();
        self.send("response", response);
    }

    /// Sends a `dap::events::Event`, or one of our replacements for them.
    pub fn event(&self, event: impl Serialize) {
        self.send("event", json!(event));
    }

    /// Asks something of the client, and gives the number that its answer will carry.
    pub fn request(&self, command: ReverseCommand) -> i64 {
        self.send("request", json!(command))
    }

    /// Sends text for the debug console.
    pub fn output(&self, category: OutputEventCategory, text: &str) {
        self.event(Event::Output(OutputEventBody {
            category: Some(category),
            output: text.to_owned(),
            ..OutputEventBody::default()
        }));
    }

    /// Prints whole lines of the debugger's own in the debug console.
    pub fn say(&self, text: &str) {
        self.output(
            OutputEventCategory::Console,
            &format!("{}\n", text.trim_end_matches('\n')),
        );
    }

    /// The same for what the user must not miss, which an editor also shows outside the console.
    pub fn alert(&self, text: &str) {
        self.output(OutputEventCategory::Important, &format!("{text}\n"));
    }

    fn send(&self, kind: &str, mut message: Value) -> i64 {
        drop_nulls(&mut message);
        let mut count = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        message["seq"] = (*count).into();
        message["type"] = kind.into();
        // A client that no longer reads has gone, and the end of its input ends the session.
        _ = framing::write(&mut resid_system::Stream::Output, &message.to_string());
        *count
    }
}

/// The protocol leaves an optional field out, where many of the `dap` crate's types write `null`.
/// Only a `dataId` is required, and may be `null`.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, field| !field.is_null() || name == "dataId");
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
