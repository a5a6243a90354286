//! Writes a long record with all of its fields, each cut to its share of the room.

use resid_graph::Type;

use super::{Contents, Reader};
use crate::{Datum, Style};

/// A value that shares its line with others, in less room than this, is just cut short.
const LEAST_ROOM: usize = 200;
/// Records and variants are shared out down to this depth.
const MOST_DEPTH: usize = 4;
/// The room that every field gets, however many there are.
const LEAST_SHARE: usize = 24;

impl Reader<'_> {
    /// A value as an f-string would nest it, without `Show` instances, and cut short if it is long.
    pub fn text(&self, datum: &Datum, style: Style) -> String {
        let depth = match style.limit {
            ..LEAST_ROOM => 0,
            _ => MOST_DEPTH,
        };
        self.shared_out(datum, style, depth)
    }

    fn shared_out(&self, datum: &Datum, style: Style, depth: usize) -> String {
        let (types, plain) = (&self.graph().types, self.preview(datum, style));
        if depth == 0 || plain.len() < style.limit {
            return plain;
        }
        let (Ok(Contents::Members(variant, members)), Type::Named { name, .. }) =
            (self.open(datum), &types[datum.ty])
        else {
            return plain;
        };
        let mut texts = Vec::from_iter(members.iter().map(|it| self.preview(it, style)));
        let limit = share(texts.iter().map(String::len).collect(), style.limit);
        for (text, member) in texts.iter_mut().zip(&members) {
            if text.len() > limit {
                *text = self.shared_out(member, Style { limit, ..style }, depth - 1);
            }
        }
        match types.variants(datum.ty).get(variant as usize) {
            _ if members.is_empty() => plain,
            Some(variant) => format!("{}({})", variant.name, texts.join(", ")),
            None => {
                let fields = types.fields(datum.ty).iter().zip(texts);
                let fields = fields.map(|(field, text)| format!("{}: {text}", field.name));
                format!("{name} {{ {} }}", Vec::from_iter(fields).join(", "))
            }
        }
    }
}

/// The length to which the longest must be cut for all to fit. Short ones leave them their room.
fn share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, &length) in lengths.iter().enumerate() {
        let even = room / (lengths.len() - index);
        if length > even {
            return even.max(LEAST_SHARE);
        }
        room -= length;
    }
    usize::MAX
}
