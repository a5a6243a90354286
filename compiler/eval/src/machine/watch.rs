//! Tells the observer what happens, and keeps variables readable in the frames that it watches.

use super::Machine;
use crate::prepare::PlaceId;
use crate::{Control, Frames, Halt, Observer};
use resid_graph::{NodeId, Value};

/// Watched variables keep their values until that has made updates copy this many bytes.
const COPYING_ALLOWED: usize = 16 << 20;
/// Even then, they keep values up to this size.
const ALWAYS_KEPT: usize = 1024;

pub struct Watch<'a> {
    observer: &'a mut dyn Observer,
    /// The number of frames up to and including the outermost that is skipped.
    skipped_from: Option<usize>,
}

impl<'a> Watch<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Self {
        Self {
            observer,
            skipped_from: None,
        }
    }
}

impl Machine<'_> {
    /// Whether an observer sees the innermost frame.
    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.watch
            .as_ref()
            .is_some_and(|watch| watch.skipped_from.is_none())
    }

    /// Whether the last read of this value may empty its place.
    #[inline]
    pub(super) fn may_move(&self, value: &Value) -> bool {
        match self.is_watched() {
            true => self.copied > COPYING_ALLOWED && value.size_within(ALWAYS_KEPT).is_none(),
            false => !matches!(value, Value::Bool(_) | Value::UInt(_) | Value::Float(_)),
        }
    }

    #[inline]
    pub(super) fn note_move(&mut self, place: PlaceId, node: NodeId) {
        if self.is_watched() {
            let moved = &mut self.innermost().moved;
            moved.retain(|&(earlier, _)| earlier != place);
            moved.push((place, node));
        }
    }

    #[inline]
    pub(super) fn report_entry(&mut self, is_tail: bool) -> Result<Control, Halt> {
        self.report(|observer, frames| observer.enter(frames, is_tail))
    }

    pub(super) fn report_stop(&mut self, is_round: bool) -> Result<(), Halt> {
        self.report(|observer, frames| observer.stop(frames, is_round))
            .map(drop)
    }

    #[inline]
    pub(super) fn report_return(&mut self, function: NodeId, result: &Value) -> Result<(), Halt> {
        if let Some(watch) = &mut self.watch {
            watch
                .skipped_from
                .take_if(|depth| *depth > self.activations.len());
        }
        self.report(|observer, frames| observer.leave(frames, function, result))
            .map(drop)
    }

    pub fn report_failure(&mut self, halt: &Halt) {
        if let Some(watch) = self.watch.take().filter(|_| *halt != Halt::Ended) {
            watch.observer.fail(self.frames(), halt);
        }
    }

    pub fn frames(&self) -> Frames<'_> {
        Frames {
            activations: &self.activations,
            slots: &self.slots,
            steps: self.budget.spent(),
            copied: self.copied,
            is_called_back: self.runs > 1,
        }
    }

    #[inline]
    fn report(
        &mut self,
        tell: impl FnOnce(&mut dyn Observer, Frames) -> Control,
    ) -> Result<Control, Halt> {
        let Some(watch) = &mut self.watch else {
            return Ok(Control::Continue);
        };
        if watch.skipped_from.is_some() {
            return if watch.observer.interrupted() {
                Err(Halt::Ended)
            } else {
                Ok(Control::Skip)
            };
        }
        let frames = Frames {
            activations: &self.activations,
            slots: &self.slots,
            steps: self.budget.spent(),
            copied: self.copied,
            is_called_back: self.runs > 1,
        };
        let control = tell(watch.observer, frames);
        match control {
            Control::End => return Err(Halt::Ended),
            Control::Skip if !frames.is_empty() => watch.skipped_from = Some(frames.len()),
            Control::Skip | Control::Continue | Control::Recall => {}
        }
        Ok(control)
    }
}
