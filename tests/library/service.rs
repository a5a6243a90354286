//! The manual's example: the one wrong answer of a recorded service is found after it has gone.

use std::process::Command;

use resid_test_support::{Runs, Scratch, assert_holds, command, marked_line, repository};

use crate::{Server, curl};

#[test]
fn a_wrong_answer_among_a_thousand_is_traced_to_its_line() {
    let (scratch, package) = (
        Scratch::default(),
        repository().join("fixtures/packages/quotes"),
    );
    let mut residc = scratch.tool("residc");
    residc
        .arg(&package)
        .args(["-o", "quotes", "--profile", "release"])
        .run()
        .success();
    let mut quotes = Command::new(scratch.join("quotes"));
    let mut server = Server::start(quotes.env("RESID_RECORD", scratch.join("quotes.rec")));
    let answers = curl(&[&server.url("/quote/[1-1000]")]);
    assert_eq!(answers.lines().count(), 1000);
    assert_eq!(answers.matches("\"unit_cents\":0}").count(), 1);
    command("kill")
        .arg(server.process.id().to_string())
        .run()
        .success();
    server.process.wait().unwrap();

    // Were the replay to listen or connect, it would meet this.
    let occupant = std::net::TcpListener::bind(("127.0.0.1", server.port)).unwrap();
    let session = scratch.shell(
        "resid-debug --batch --replay quotes.rec quotes -ex 'calls quote if result.unit_cents < 100' \
         -ex 'goto 1' -ex finish -ex next -ex 'origin --all offer.unit_cents' -ex 'print request.path'",
    );
    let prices = std::fs::read_to_string(package.join("src/prices.resid")).unwrap();
    let fault = format!("prices.resid:{}", marked_line(&prices, "@fault"));
    let found = [
        "quote(units = 500)",
        "1 of 1000 calls",
        "offer.unit_cents",
        &fault,
        "\"/quote/500\"",
    ];
    assert_holds(&session.success(), &found);
    occupant.set_nonblocking(true).unwrap();
    assert!(occupant.accept().is_err());
}
