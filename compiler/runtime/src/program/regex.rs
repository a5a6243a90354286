//! The builtins of regular expressions as generated code calls them. Only the extended object
//! exports them.

use super::Global;
use super::abort::OrAbort;
use super::list::OwnedList;
use super::text::{OwnedText, TextRef};
use crate::regex::{self, Cache, Regex, Subject};
use core::cell::RefCell;

static PATTERNS: Global<RefCell<Cache>> = Global(RefCell::new(Cache::new()));

fn with_regex<T>(pattern: TextRef, work: impl FnOnce(&mut Regex) -> T) -> T {
    // The borrow must end before an abort.
    let result = PATTERNS.borrow_mut().with(&pattern, work);
    result.or_abort()
}

fn with_subject<T>(
    pattern: TextRef,
    text: TextRef,
    work: impl FnOnce(&mut Regex, &Subject) -> T,
) -> T {
    with_regex(pattern, |regex| {
        // Joined text turns into a slice here.
        text.bytes();
        let count = text.count();
        if text.is_plain() {
            return work(regex, &Subject::whole(text.indexed()));
        }
        let (base, skipped) = text.base();
        let subject = Subject {
            text: base.mended(),
            positions: skipped..skipped + count,
        };
        work(regex, &subject)
    })
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_matches(text: TextRef, pattern: TextRef) -> bool {
    regex::matches(&text, &pattern).or_abort()
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_error(pattern: TextRef) -> OwnedText {
    PATTERNS.borrow_mut().error(&pattern).as_bytes().into()
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_names(pattern: TextRef) -> OwnedList {
    with_regex(pattern, |regex| {
        OwnedList::of_texts(regex.names().iter().map(|name| name.as_bytes().into()))
    })
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_is_match(pattern: TextRef, text: TextRef) -> bool {
    with_subject(pattern, text, Regex::is_match)
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_full_match(pattern: TextRef, text: TextRef) -> bool {
    with_subject(pattern, text, Regex::is_full_match)
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
extern "C" fn resid_regex_search(
    pattern: TextRef,
    text: TextRef,
    from: i64,
    limit: i64,
    with_groups: bool,
) -> OwnedList {
    let found = with_subject(pattern, text, |regex, subject| {
        regex.search(subject, from, limit, with_groups)
    });
    OwnedList::of_words(found.into_iter())
}
