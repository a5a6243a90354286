//! `httpserv.resid`, against `curl` and against clients that misbehave.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use resid_test_support::{Fixture, Scratch, assert_holds};

use crate::{RELEASE, Server, curl};

const PATIENT: &str = "60000";
const LAST: &str = "GET /last HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n";

fn started(flags: &[&str], request_ms: &str, open_max: &str) -> (Server, Scratch) {
    let scratch = Fixture::named("library/server").build(flags);
    let mut app = Command::new(scratch.join("app"));
    (Server::start(app.args([request_ms, open_max])), scratch)
}

/// All that comes until the server ends the connection.
fn rest_of(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn exchange(server: &Server, request: impl AsRef<[u8]>) -> String {
    let mut stream = server.connect();
    stream.write_all(request.as_ref()).unwrap();
    rest_of(stream)
}

#[test]
fn curl_gets_replies_streams_and_large_bodies() {
    for flags in [RELEASE, &[]] {
        let (server, scratch) = started(flags, PATIENT, "9");
        let tagged = curl(&["-HTag: a", "-Htag: b", "-dé", &server.url("/x?y=1?")]);
        assert_eq!(tagged, "POST /x y=1? [a, b] é");
        let reused = curl(&["-w%{num_connects} ", &server.url("/count?[1-4]")]);
        assert_eq!(reused, "3;2;1;0;1 3;2;1;0;0 3;2;1;0;0 3;2;1;0;1 ");
        assert_eq!(curl(&["--http1.0", &server.url("/count")]), "3;2;1;0;");
        let body = String::from_iter((0..700_000).map(|number| format!("{number},")));
        let file = format!("@{}", scratch.write("body", &body).display());
        for framing in ["-HAccept: */*", "-HTransfer-Encoding: chunked"] {
            assert!(curl(&[framing, "--data-binary", &file, &server.url("/echo")]) == body);
        }
    }
}

#[test]
fn requests_may_be_pipelined_or_come_a_byte_at_a_time() {
    let (server, _scratch) = started(RELEASE, PATIENT, "9");
    let requests = format!(
        "\r\nHEAD /count HTTP/1.1\r\nHost: h\r\n\r\n\
         PUT /b HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: Chunked\r\n\r\n\
         2;x=y\r\nab\r\nA\r\n0123456789\r\n0\r\nTag: trailer\r\n\r\n{LAST}"
    );
    let at_once = exchange(&server, &requests);
    let parts = [
        "chunked\r\nConnection: keep-alive\r\n\r\nHTTP/1.1 200",
        "PUT /b  [] ab0123456789HTTP",
        "close\r\n\r\nGET /last",
    ];
    assert_holds(&at_once, &parts);
    let mut slow = server.connect();
    for byte in requests.bytes() {
        slow.write_all(&[byte]).unwrap();
        // Serving another client shows that the slow one holds up nobody, and that its byte was read.
        assert_holds(
            &exchange(&server, "GET / HTTP/1.0\r\n\r\n"),
            &["200 OK", "close"],
        );
    }
    assert_eq!(rest_of(slow), at_once);
}

#[test]
fn malformed_and_oversized_requests_are_refused_unseen() {
    let (server, _scratch) = started(RELEASE, PATIENT, "99");
    let with = |headers: &str| format!("POST / HTTP/1.1\r\nHost: h\r\n{headers}");
    let chunked = |body: &str| with(&format!("Transfer-Encoding: chunked\r\n\r\n{body}"));
    let refusals = [
        (400, "GET /\r\n\r\n".to_owned()),
        (400, "GET  / HTTP/1.1\r\nHost: h\r\n\r\n".to_owned()),
        (400, "GET / HTTP/1.1\nHost: h\n\n".to_owned()),
        (400, "GET / HTTP/1.1\r\n\r\n".to_owned()),
        (400, "GET /\0 HTTP/1.0\r\n\r\n".to_owned()),
        (505, "GET / HTTP/2.0\r\n\r\n".to_owned()),
        (400, with("Host: i\r\n\r\n")),
        (400, with("Tag: a\r\n b\r\n\r\n")),
        (400, with("Tag : a\r\n\r\n")),
        (400, with("Content-Length: -1\r\n\r\n")),
        (400, with("Content-Length: 1\r\nContent-Length: 2\r\n\r\n")),
        (
            400,
            with("Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"),
        ),
        (501, with("Transfer-Encoding: gzip\r\n\r\n")),
        (413, with("Content-Length: 99999999999999999999999\r\n\r\n")),
        (
            413,
            with("Content-Length: 6000001\r\n\r\n") + &"x".repeat(900_000),
        ),
        (413, chunked("ffffffffffffffffff\r\n")),
        (400, chunked("1x\r\n")),
        (400, chunked("1\r\nab\r\n")),
        (431, with(&"a".repeat(5000))),
        (431, with(&"a: b\r\n".repeat(256))),
        (431, "\r\n".repeat(3000)),
    ];
    for (status, request) in refusals {
        let reply = exchange(&server, format!("{request}{LAST}"));
        let is_only_reply =
            reply.starts_with(&format!("HTTP/1.1 {status} ")) && !reply.contains("/last");
        assert!(is_only_reply, "{:.80?} got {reply}", request);
    }
    let mut random = fastrand::Rng::with_seed(resid_test_support::fuzz_seed());
    for _ in 0..resid_test_support::fuzz_cases(300) {
        let mut request = chunked("1\r\na\r\n0\r\n\r\n").into_bytes();
        let at = random.usize(..request.len());
        request[at] = random.u8(..);
        server.connect().write_all(&request).unwrap();
    }
    assert_holds(&exchange(&server, LAST), &["200 OK"]);
}

#[test]
fn a_stalled_client_is_dropped_in_time_or_to_make_room() {
    let (hasty, _scratch) = started(RELEASE, "50", "9");
    assert_eq!(
        exchange(&hasty, "POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nx"),
        ""
    );
    let (crowded, _scratch) = started(RELEASE, PATIENT, "2");
    let (oldest, mut newer) = (crowded.connect(), crowded.connect());
    assert_holds(&exchange(&crowded, LAST), &["200 OK"]);
    assert_eq!(rest_of(oldest), "");
    newer.write_all(LAST.as_bytes()).unwrap();
    assert_holds(&rest_of(newer), &["200 OK"]);
}

/// The debugger's checkpoints are forks, which would keep a closed connection open.
#[test]
fn a_connection_ends_while_the_debugger_keeps_history() {
    let scratch = Fixture::named("library/server").build(&[]);
    let mut debugger = Command::new(resid_test_support::tool_path("resid-debug"));
    debugger.current_dir(scratch.path());
    let server =
        Server::start(debugger.args(["--batch", "-ex", "run", "--args", "app", PATIENT, "9"]));
    let mut stream = server.connect();
    let body = "x".repeat(5_000_000);
    let head = format!(
        "PUT /echo HTTP/1.0\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).unwrap();
    assert!(rest_of(stream).ends_with(&body));
}
