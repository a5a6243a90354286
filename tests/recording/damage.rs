//! A damaged, foreign or forged recording gives a clear error or a shorter replay.

use std::fs;
use std::sync::{Arc, Mutex};

use resid_engine::{
    Console, Debugger, Event, Interrupter, Launch, Motion, OutputStream, StopReason,
};
use resid_runtime::recording::{Entry, PREAMBLE_SIZE, Seal, Tag};
use resid_test_support::{Fixture, Runs, Scratch, fuzz_cases, fuzz_seed};

use crate::{RELEASE, assert_holds, built, failed_orders, record_every_effect, replay};

/// What a replay prints up to its first stop or its end, and that event; or why it was refused.
fn replayed(scratch: &Scratch, bytes: &[u8]) -> Result<(String, Event), String> {
    let path = scratch.write("changed.rec", bytes);
    let opened = Debugger::open_recording(&path, None, resid::build, Interrupter::default());
    let mut debugger = opened.map_err(|error| error.to_string())?;
    let output = Arc::new(Mutex::new(String::new()));
    let sink = output.clone();
    let console = Console::Piped(Arc::new(move |stream, text| {
        if stream == OutputStream::Stdout {
            sink.lock().unwrap().push_str(text);
        }
    }));
    debugger
        .launch(&Launch {
            console,
            ..Launch::default()
        })
        .unwrap();
    debugger.resume(Motion::Continue).unwrap();
    let event = debugger.wait().unwrap();
    Ok((output.lock().unwrap().clone(), event))
}

#[test]
fn damage_shortens_a_replay_and_never_changes_it() {
    let scratch = built(
        "for (Int at in 0..300) { println(filesystem.read_all(\"text\") + f\"{clock.now_ns()}\"); }",
    );
    scratch.write("text", "x".repeat(100));
    let printed = scratch.app().env("RESID_RECORD", "run.rec").run().success();
    let whole = fs::read(scratch.join("run.rec")).unwrap();
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    let mut lengths = Vec::new();
    for _ in 0..fuzz_cases(120) {
        let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
        match random.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => drop(bytes.drain(at..random.usize(at + 1..=whole.len()))),
            _ => bytes.insert(at, random.u8(..)),
        }
        match replayed(&scratch, &bytes) {
            Err(error) => assert!(error.contains("help:"), "{error}"),
            Ok((output, event)) => {
                assert!(printed.starts_with(&output), "changed at {at}");
                let says_so = matches!(&event, Event::Stopped(stop)
                    if matches!(&stop.reason, StopReason::RecordingEnd(text) if text.contains("cut short")));
                assert!(says_so || output == printed, "changed at {at}: {event:?}");
                lengths.push(output.len());
            }
        }
    }
    lengths.sort();
    lengths.dedup();
    assert!(lengths.len() > 4, "{lengths:?}");
}

/// The recording with one entry changed, and with seals that vouch for that.
fn forged(whole: &[u8], position: usize, change: impl Fn(&mut Tag, &mut Vec<u8>)) -> Vec<u8> {
    let (preamble, mut rest) = whole.split_at(PREAMBLE_SIZE);
    let (mut bytes, mut sum) = (preamble.to_vec(), 0);
    for (index, entry) in std::iter::from_fn(|| Entry::take(&mut rest)).enumerate() {
        let (mut tag, mut payload) = (entry.tag, entry.payload.to_vec());
        if index == position {
            change(&mut tag, &mut payload);
        }
        match Seal::unpack(&payload).filter(|_| tag == Tag::Seal) {
            Some(seal) => bytes.extend(seal.entry(sum)),
            None => {
                let entry = Entry {
                    tag,
                    payload: &payload,
                    ..entry
                };
                sum = entry.add_to(sum);
                bytes.extend(entry.head().iter().chain(entry.payload));
            }
        }
    }
    bytes
}

#[test]
fn a_forged_recording_acts_on_nothing_and_always_comes_to_an_end() {
    let scratch = Scratch::built(&Fixture::named("recording/effects").source(), RELEASE);
    record_every_effect(&scratch);
    fs::remove_dir_all(scratch.join("made")).unwrap();
    let whole = fs::read(scratch.join("run.rec")).unwrap();
    let mut rest = &whole[PREAMBLE_SIZE..];
    let count = std::iter::from_fn(|| Entry::take(&mut rest)).count();
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    let mut differences = 0;
    for _ in 0..fuzz_cases(150) {
        let (kind, byte, at) = (random.u8(..4), random.u8(..), random.usize(..));
        let bytes = forged(&whole, random.usize(..count), |tag, payload| match kind {
            0 => *tag = Tag::of(byte % 80).unwrap_or(Tag::Part),
            1 => payload.truncate(at % (payload.len() + 1)),
            2 => payload.extend([byte; 9]),
            _ => payload
                .iter_mut()
                .skip(at % 96)
                .take(1)
                .for_each(|old| *old = byte),
        });
        if let Ok((_, Event::Stopped(stop))) = replayed(&scratch, &bytes) {
            differences += usize::from(matches!(stop.reason, StopReason::RecordingEnd(_)));
        }
    }
    assert!(differences > 20, "{differences}");
    assert!(!scratch.join("made").exists() && !std::path::Path::new("made").exists());
}

#[test]
fn a_replay_that_differs_stops_and_says_where() {
    let scratch = failed_orders();
    let whole = fs::read(scratch.join("run.rec")).unwrap();
    let changed = forged(&whole, 1, |tag, payload| {
        assert_eq!(*tag, Tag::Input);
        payload.retain(|&byte| byte != b'-');
    });
    scratch.write("run.rec", changed);
    let session = replay(&scratch, &["run", "continue"]).success();
    assert_eq!(
        session.matches("The replay differs").count(),
        2,
        "{session}"
    );
    assert_holds(&session, &["after 5 effects", "tally(total = 2990"]);
}

#[test]
fn what_is_no_recording_of_ours_is_refused() {
    let scratch = failed_orders();
    let whole = fs::read(scratch.join("run.rec")).unwrap();
    let newer = [&whole[..8], &[2, 0, 0, 0], &whole[PREAMBLE_SIZE..]].concat();
    let files: [(&[u8], &str); 4] = [
        (b"", "is not a recording"),
        (b"some other file altogether", "is not a recording"),
        (&newer, "format 2"),
        (&whole[..40], "damaged or cut short"),
    ];
    for (bytes, problem) in files {
        scratch.write("run.rec", bytes);
        assert_holds(
            &replay(&scratch, &["run"]).failure(1),
            &["run.rec", problem, "help:"],
        );
    }
}
