//! The builtins beneath `regex.resid`.
//!
//! Invariant: what an operation pays does not depend on what was kept from earlier ones, so it
//! repeats exactly. Compiling is paid for where a program makes its `Regex`.

use super::{Operation, Outcome};
use resid_graph::{Builtin, Value};
use resid_runtime::regex::{Cache, Regex, Subject};
use resid_runtime::text::{Mending, Text};
use std::cell::RefCell;
use std::sync::{Arc, Weak};

/// What compiling costs for each unit of a pattern's size, as bytes scanned.
const COMPILING_COST: usize = 1 << 10;
/// The same for beginning a search.
const STARTING_COST: usize = 1 << 7;
/// A search of a pattern so much larger is taken to scan each byte once more.
const SIZE_PER_SCAN: usize = 64;
/// Shorter text is checked for stray bytes at each search.
const LEAST_REMEMBERED: usize = 1 << 10;
const TEXTS_REMEMBERED: usize = 8;

thread_local! {
    static PATTERNS: RefCell<Cache> = const { RefCell::new(Cache::new()) };
    /// The long texts that were searched last. An update of one leaves its weak reference behind.
    static MENDINGS: RefCell<Vec<(Weak<Text>, Mending)>> = const { RefCell::new(Vec::new()) };
}

fn with_subject<T>(text: &Arc<Text>, work: impl FnOnce(&Subject) -> T) -> T {
    let bytes = text.as_bytes();
    if bytes.len() < LEAST_REMEMBERED {
        return work(&Subject::whole(Mending::default().apply(text.indexed())));
    }
    MENDINGS.with_borrow_mut(|mendings| {
        let key = Arc::downgrade(text);
        let known = mendings.iter().position(|(other, _)| other.ptr_eq(&key));
        let mending = known.map(|position| mendings.remove(position).1);
        mendings.truncate(TEXTS_REMEMBERED - 1);
        mendings.insert(0, (key, mending.unwrap_or_default()));
        work(&Subject::whole(mendings[0].1.apply(text.indexed())))
    })
}

impl Operation<'_> {
    pub(super) fn regex(&mut self, builtin: Builtin, inputs: &[Value]) -> Outcome {
        let [Value::Text(pattern), rest @ ..] = inputs else {
            return Err(self.invalid());
        };
        let pattern = pattern.as_bytes();
        self.budget.scan(STARTING_COST + pattern.len())?;
        PATTERNS.with_borrow_mut(|patterns| {
            if builtin == Builtin::RegexError {
                return self.new_text(patterns.error(pattern).as_bytes());
            }
            let outcome = patterns.with(pattern, |regex| self.use_regex(builtin, regex, rest));
            self.or_abort(outcome)?
        })
    }

    fn use_regex(&mut self, builtin: Builtin, regex: &mut Regex, inputs: &[Value]) -> Outcome {
        use Value::{Bool, Int};
        let scans = 1 + regex.size() / SIZE_PER_SCAN;
        match (builtin, inputs) {
            (Builtin::RegexNames, []) => {
                self.budget.scan(regex.size() * COMPILING_COST)?;
                self.build_parts(regex.names().len())?;
                Ok(Value::list(regex.names().iter().map(|it| Value::text(it))))
            }
            (Builtin::RegexIsMatch | Builtin::RegexFullMatch, [Value::Text(text)]) => {
                self.budget.scan(scans * text.count())?;
                Ok(Bool(with_subject(text, |subject| match builtin {
                    Builtin::RegexIsMatch => regex.is_match(subject),
                    _ => regex.is_full_match(subject),
                })))
            }
            (Builtin::RegexSearch, [Value::Text(text), Int(from), Int(limit), Bool(groups)]) => {
                let distance_to = |end: usize| end.saturating_sub(*from.max(&0) as usize);
                // How far one search goes shows only afterwards. A match could begin at each position.
                if *limit > 1 {
                    let width = if *groups { regex.names().len() } else { 1 };
                    (self.budget).scan((scans + width) * distance_to(text.count()))?;
                }
                let found = with_subject(text, |it| regex.search(it, *from, *limit, *groups));
                if *limit <= 1 {
                    let end = found.get(1).map_or(text.count(), |&end| end as usize);
                    self.budget.scan(scans * distance_to(end))?;
                }
                self.build_parts(found.len())?;
                Ok(Value::list(found.into_iter().map(Int)))
            }
            _ => Err(self.invalid()),
        }
    }
}
