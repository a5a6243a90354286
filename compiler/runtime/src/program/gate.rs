//! The gate that every effect passes, so that a run can be recorded and replayed.
//!
//! Invariants: each call of an effectful builtin is one [`effect`], in every build of a program. All
//! that it learns from outside, and all that it does there but print, happens inside an [`answer`].
//! So a replay or a debugger's copy, which take answers from a log, follow the same path and never act.

use super::{Global, control, farewell, history, progress, recorder, replayer};
use crate::recording::{self, End, Entry, Tag};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::RefCell;

/// The answers that never change and are in the log already, by tag and question.
static CONSTANTS: Global<RefCell<BTreeMap<Vec<u8>, Vec<u8>>>> =
    Global(RefCell::new(BTreeMap::new()));

/// Whether any log is being written or read.
#[inline]
fn is_watched() -> bool {
    recorder::is_on() | replayer::is_on() | history::is_kept()
}

/// Whether answers come from a log.
#[inline]
pub fn is_replaying() -> bool {
    replayer::is_on() | history::is_copy()
}

/// Whether output is to be written. A replay shows what the recorded run printed, once.
pub fn shows_output() -> bool {
    !history::is_copy() && !replayer::is_past_end()
}

/// Performs one call of an effectful builtin.
#[inline]
pub fn effect<T>(tag: Tag, arguments: &[&[u8]], perform: impl FnOnce() -> T) -> T {
    if is_watched() {
        progress::begin(tag, arguments);
    }
    counted(perform)
}

/// The same for a read that a block of input serves. It has no arguments, and must cost next to nothing.
#[inline]
pub fn counted<T>(perform: impl FnOnce() -> T) -> T {
    let result = perform();
    if progress::complete() {
        attend();
    }
    result
}

#[cold]
fn attend() {
    if replayer::is_on() {
        replayer::look_ahead();
    } else {
        progress::attend_from(u64::MAX);
        recorder::catch_up();
    }
}

/// Within an effect: what `act` finds out, or else what it found out in the run that is replayed.
/// `act` may wait for any time.
pub fn answer(tag: Tag, act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    written_answer(tag, || {
        before_waiting();
        act()
    })
}

/// The same for an `act` that seldom waits, and then calls [`before_waiting`].
fn written_answer(tag: Tag, act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    logged_answer(tag, || {
        let answer = act();
        recorder::catch_up_after_effect();
        answer
    })
}

/// The same, but the entry gets to a recording's file only with a later one.
fn logged_answer(tag: Tag, act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    control::announce_effect();
    if is_replaying() {
        return replay(tag);
    }
    let answer = act();
    keep(tag, &answer);
    answer
}

/// Within an answer: the program may be killed while it waits, so its recording must be up to date.
pub fn before_waiting() {
    recorder::catch_up();
}

/// An effect that is input or output, but seldom waits. `act` calls [`before_waiting`] if it does.
pub fn exchange(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    effect(tag, arguments, || written_answer(tag, act))
}

/// The same for one that is neither, and so need not be written to a file at once.
pub fn aside(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    effect(tag, arguments, || logged_answer(tag, act))
}

/// An effect whose result is these bytes.
pub fn bytes(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    effect(tag, arguments, || answer(tag, act))
}

/// An effect whose result is a number.
pub fn number(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> i64) -> i64 {
    let packed = bytes(tag, arguments, || recording::pack_number(act()).to_vec());
    recording::unpack_number(&packed)
}

/// An effect that says whether it worked.
pub fn truth(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> bool) -> bool {
    number(tag, arguments, || act().into()) != 0
}

/// An effect that gives a number at once, and may be repeated too often to write each to a file.
#[inline]
pub fn reading(tag: Tag, read: impl FnOnce() -> i64) -> i64 {
    effect(tag, &[], || {
        if is_replaying() {
            return recording::unpack_number(&replay(tag));
        }
        let number = read();
        if is_watched() {
            keep(tag, &recording::pack_number(number));
            recorder::catch_up_unless_frequent();
        }
        number
    })
}

/// An effect whose answer to a question never changes, so that a log holds it only once.
pub fn constant<A: AsRef<[u8]>, T>(
    tag: Tag,
    question: &[u8],
    look_up: impl FnOnce() -> A,
    convert: impl FnOnce(&[u8]) -> T,
) -> T {
    effect(tag, &[question], || {
        if !is_watched() {
            return convert(look_up().as_ref());
        }
        let key = [&[tag as u8], question].concat();
        let mut constants = CONSTANTS.borrow_mut();
        let first_answer = || answer(tag, || look_up().as_ref().to_vec());
        convert(constants.entry(key).or_insert_with(first_answer))
    })
}

/// Takes note that the world outside has seen the run come this far.
pub fn note_output() {
    recorder::catch_up_after_effect();
}

/// Ends the run's log, or checks that a replay ends as the recorded run did.
pub fn finish(end: End) {
    if history::is_copy() {
        return;
    }
    farewell::perform();
    if replayer::is_on() {
        return replayer::finish(end);
    }
    recorder::finish(end);
    history::add(Entry {
        tag: Tag::End,
        mark: 0,
        payload: &end.pack(),
    });
}

fn keep(tag: Tag, answer: &[u8]) {
    if is_watched() {
        for entry in Entry::split(tag, progress::mark(), answer) {
            recorder::add(entry);
            history::add(entry);
        }
    }
}

#[cold]
fn replay(wanted: Tag) -> Vec<u8> {
    let mut answer = Vec::new();
    if replayer::is_on() {
        // The copies of a replay read the file too, and so may run ahead of it.
        replayer::take(wanted, &mut answer);
        return answer;
    }
    loop {
        match history::take(&mut answer) {
            (Tag::Part, _) => {}
            found if found == (wanted, progress::mark()) => return answer,
            _ => control::resid_on_log_end(),
        }
    }
}
